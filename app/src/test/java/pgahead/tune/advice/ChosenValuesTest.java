package pgahead.tune.advice;

import static org.assertj.core.api.Assertions.assertThat;
import static pgahead.tune.advice.AdvisorTest.CLOUD;
import static pgahead.tune.advice.AdvisorTest.MACHINE;
import static pgahead.tune.advice.AdvisorTest.advice;
import static pgahead.tune.advice.AdvisorTest.named;
import static pgahead.tune.advice.ServerAdviceTest.PGTUNE;
import static pgahead.tune.advice.ServerAdviceTest.changes;
import static pgahead.tune.advice.ServerAdviceTest.server;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import org.junit.jupiter.api.Test;
import pgahead.postgres.settings.Advice;
import pgahead.postgres.settings.Versions;
import pgahead.testkit.Tries;
import pgahead.util.Units;

/** What may replace a value that a DBA chose. */
class ChosenValuesTest {
    private static final long MEMORY_BYTES = 24 * Units.GB;
    private static final long SMALL_BYTES = 97 * Units.MB;

    /** With no evidence, with the files cached, and with counters that remember a cold start. */
    @Test
    void anIdleHandTunedServerWhoseDataFitsKeepsEverything() {
        Random random = new Random(3);
        List<Optional<DiskWait>> idle =
                List.of(Optional.empty(), Optional.of(new DiskWait(0, "")), Optional.of(new DiskWait(0.9, "")));
        for (int trial = 0; trial < Tries.of(60); trial++) {
            ServerFactsBuilder facts = sized(
                            random.nextLong(4 * Units.GB),
                            server(
                                    random.nextInt(Versions.OLDEST, Versions.NEWEST + 1),
                                    "random_page_cost="
                                            + List.of("1", "1.1", "4", "40").get(random.nextInt(4))
                                            + List.of("", " effective_io_concurrency=2", " effective_cache_size=100GB")
                                                    .get(random.nextInt(3))))
                    .diskWait(idle.get(trial % idle.size()))
                    .standby(random.nextBoolean())
                    .addTablespaces(new ServerFacts.Tablespace("own", Map.of("random_page_cost", "1.2"), true));
            assertThat(advice(Profiles.disk(random.nextDouble(60, 8000), 30, 1 + random.nextInt(32)), facts))
                    .as("trial %d", trial)
                    .isNotEmpty()
                    .noneMatch(Advice::changes);
        }
    }

    @Test
    void evidenceOfReadsFromTheDiskStillRaisesThePageCost() {
        assertThat(List.of(
                        sized(2 * MEMORY_BYTES, server(18, PGTUNE)),
                        sized(Units.GB, server(18, PGTUNE))
                                .diskWait(Optional.of(new DiskWait(0.9, "", Optional.of(0.0)))),
                        sized(Units.GB, server(18, PGTUNE)).givenCacheHit(Optional.of(0.95))))
                .allSatisfy(facts ->
                        assertThat(changes(advice(CLOUD, facts))).isEqualTo("random_page_cost=6 io_workers=16"));
    }

    @Test
    void anAssumptionReplacesADefaultButNotTheChosenValueBesideIt() {
        assertThat(changes(advice(
                        CLOUD,
                        sized(SMALL_BYTES, server(17, "effective_io_concurrency=16 maintenance_io_concurrency=2")))))
                .isEqualTo("random_page_cost=6 effective_cache_size=48GB");
        assertThat(changes(advice(CLOUD, sized(SMALL_BYTES, server(19, "io_max_workers=4")))))
                .doesNotContain("workers");
    }

    @Test
    void theModelTableIsNoLargerThanTheServersOwn() {
        assertThat(named("random_page_cost", CLOUD, sized(SMALL_BYTES, server(18, "")))
                        .reason())
                .contains("a model table of 97 MB");
        assertThat(named("random_page_cost", CLOUD, sized(8 * Units.MB, server(18, "")))
                        .reason())
                .as("a server that has no data yet")
                .contains("a model table of 1 GB");
    }

    @Test
    void withTheHostOutOfSightItsSettingsTellTheMemory() {
        assertThat(changes(advice(CLOUD, remote(17 * Units.GB, PGTUNE)))).isEmpty();
        assertThat(changes(advice(CLOUD, remote(19 * Units.GB, PGTUNE)))).contains("random_page_cost=6");
        assertThat(changes(advice(CLOUD, remote(30 * Units.GB, "random_page_cost=1.1 shared_buffers=8GB"))))
                .doesNotContain("random_page_cost");
    }

    @Test
    void withoutSizesAChosenValueIsNotMeasured() {
        Advice advice = named("random_page_cost", CLOUD, server(18, PGTUNE).dataSize(Optional.empty()));
        assertThat(advice.outcome()).isEqualTo(Advice.Kind.NOT_MEASURED);
        assertThat(advice.reason()).contains("would be 6");
    }

    @Test
    void aStandbyWhoseReplayWaitsIsNotIdle() {
        assertThat(changes(advice(
                        CLOUD,
                        sized(Units.GB, server(18, PGTUNE + " recovery_prefetch=off"))
                                .standby(true)
                                .replay(Optional.of(new ReplayActivity(
                                        true, Optional.of(0.8), 0, Optional.empty(), false, false))))))
                .contains("recovery_prefetch=try", "maintenance_io_concurrency=256")
                .doesNotContain("random_page_cost");
    }

    @Test
    void aProofMayStillTryAnotherValue() {
        assertThat(changes(Advisor.candidates(
                        CLOUD,
                        MACHINE,
                        List.of(),
                        sized(Units.GB, server(18, PGTUNE)).build())))
                .isEqualTo("random_page_cost=6 io_workers=16");
    }

    private static ServerFactsBuilder sized(long bytes, ServerFactsBuilder facts) {
        return facts.dataSize(Optional.of(new DataSize(bytes, bytes, Optional.of(MEMORY_BYTES))));
    }

    private static ServerFactsBuilder remote(long bytes, String settings) {
        return server(18, settings).dataSize(Optional.of(new DataSize(bytes, bytes, Optional.empty())));
    }
}

package pgahead.tune.advice;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import pgahead.host.Machine;
import pgahead.postgres.settings.Advice;
import pgahead.postgres.settings.InForce;
import pgahead.postgres.settings.Setting;
import pgahead.testkit.Tries;
import pgahead.tune.profile.Disturbance;
import pgahead.tune.profile.Scan;
import pgahead.tune.profile.StorageProfile;
import pgahead.tune.profile.StorageProfileBuilder;
import pgahead.util.Units;

/** Advice for a server with its version's defaults. */
class AdvisorTest {
    static final Machine MACHINE = Profiles.machine(64 * Units.GB, Optional.empty());
    static final StorageProfile CLOUD = Profiles.disk(850, 37, 16);

    /** The two rows published on pgsql-hackers in 2020. */
    @ParameterizedTest
    @CsvSource({
        "0.832025, 8.570290, 73.987732, 5.073692, 7.957589, 8.551591, 8.633049",
        "0.569031, 18.901749, 148.650589, 6.401019, 7.663772, 7.841498, 7.864383"
    })
    void reproducesThePublishedCostRatios(
            double cached, double sequential, double random, double at90, double at50, double at10, double at0) {
        Map.of(1.0, 1.0, 0.9, at90, 0.5, at50, 0.1, at10, 0.0, at0)
                .forEach((hit, ratio) -> assertThat(
                                CostRatio.at(hit, cached, sequential, random).ratio())
                        .isCloseTo(ratio, within(2e-6)));
    }

    @ParameterizedTest
    @CsvSource({
        "1, 1, 3, 2, 8",
        "2, 16, 3, 2, 8",
        "4, 16, 3, 2, 8",
        "8, 16, 8, 8, 8",
        "16, 32, 16, 16, 16",
        "32, 64, 32, 32, 32"
    })
    void readsAheadAsFarAsTheDiskCanServe(
            int channels, String concurrencyOn17, String workersOn18, String leastOn19, String mostOn19) {
        StorageProfile disk = Profiles.disk(800, 16, channels);
        assertThat(values(disk, 17)).containsEntry("effective_io_concurrency", concurrencyOn17);
        assertThat(values(disk, 18))
                .containsEntry("io_workers", workersOn18)
                .doesNotContainKeys("io_min_workers", "io_max_workers");
        assertThat(values(disk, 19))
                .containsEntry("io_min_workers", leastOn19)
                .containsEntry("io_max_workers", mostOn19)
                .doesNotContainKey("io_workers");
    }

    @Test
    void denseScansNeverTurnPrefetchingOff() {
        StorageProfile disk =
                diskWhere(scan -> scan.pattern() == Scan.Pattern.DENSE && scan.ioConcurrency() <= 1 ? 0.001 : 1);
        Advice concurrency = named("effective_io_concurrency", disk, ServerFacts.of(15));
        assertThat(concurrency.value()).isEqualTo("32");
        assertThat(concurrency.risk().orElseThrow()).contains("slower here");
    }

    @Test
    void noChangeWhereTheTimedScansShowALoss() {
        StorageProfile disk = Profiles.disk(800, 16, 16, scan -> scan.ioConcurrency() > 1 ? 1200 : 800);
        assertThat(named("effective_io_concurrency", disk, ServerFacts.of(15)).outcome())
                .isEqualTo(Advice.Kind.KEEP);
    }

    @Test
    void anotherMethodMustWinClearlyAndLoseNowhere() {
        assertThat(values(diskWhere(scan -> scan.method() == Scan.Method.SYNC ? 0.75 : 1), 18))
                .containsEntry("io_method", "worker");
        assertThat(values(diskWhere(scan -> scan.method() == Scan.Method.SYNC ? 0.5 : 1), 18))
                .as("the workers serve until the restart")
                .containsEntry("io_method", "sync")
                .containsEntry("io_workers", "12");
        assertThat(values(
                        diskWhere(scan -> scan.method() != Scan.Method.SYNC
                                ? 1
                                : scan.pattern() == Scan.Pattern.FULL ? 1.5 : 0.1),
                        18))
                .containsEntry("io_method", "worker");
    }

    @Test
    void ioUringIsAdvisedOnlyOnEvidenceFromTheServer() {
        StorageProfile disk = diskWhere(scan -> scan.method() == Scan.Method.IO_URING ? 0.1 : 1);
        Advisor.Result result =
                Advisor.advise(disk, MACHINE, List.of(), ServerFacts.of(18).build());
        assertThat(result.advice()).noneMatch(advice -> advice.value().equals("io_uring"));
        assertThat(result.notes()).singleElement().asString().contains("io_uring measured best");
        assertThat(named("io_method", disk, ServerFacts.of(18).ioUringProved(true))
                        .value())
                .isEqualTo("io_uring");
    }

    @Test
    void raisesTheCombineLimitWithItsCapAndStatesTheMemory() {
        StorageProfile disk = diskWhere(scan -> 16.0 / scan.combineBlocks());
        assertThat(values(disk, 18))
                .containsEntry("io_combine_limit", "1MB")
                .containsEntry("io_max_combine_limit", "1MB");
        assertThat(named(
                                "io_max_combine_limit",
                                disk,
                                ServerFacts.of(18).addSettings("max_connections", new InForce("1000", "a:1")))
                        .risk()
                        .orElseThrow())
                .contains("176 MB");
        assertThat(values(disk, 17))
                .containsEntry("io_combine_limit", "256kB")
                .doesNotContainKey("io_max_combine_limit");
        assertThat(values(disk, 16)).doesNotContainKeys("io_combine_limit", "io_method", "io_workers");
    }

    @Test
    void aRunThatDriftedAdvisesOnlyWhatIsLargerThanTheDrift() {
        StorageProfile quiet =
                diskWhere(scan -> (scan.method() == Scan.Method.SYNC ? 0.1 : 1) * 16.0 / scan.combineBlocks());
        assertThat(advice(quiet, ServerFacts.of(18))).anyMatch(advice -> advice.changes() && advice.restart());
        StorageProfile drifted = StorageProfileBuilder.builder(quiet)
                .disturbance(Optional.of(new Disturbance(5.7, 0, 0)))
                .build();
        assertThat(Noise.of(drifted).warning().orElseThrow()).contains("moved by 5.7×");
        assertThat(advice(drifted, ServerFacts.of(18)))
                .filteredOn(Advice::changes)
                .extracting(Advice::name)
                .containsExactly("effective_cache_size");
        assertThat(values(drifted, 15)).as("a gain of 16").containsEntry("effective_io_concurrency", "32");
    }

    @ParameterizedTest
    @CsvSource({"50, 4, 8, 4", "240, 18, 12, 4", "850, 37, 16, 6", "850, 66, 3, 6", "2200, 82, 2, 10", "6300, 47, 2, 10"
    })
    void pageCostIsTheSameWhateverARunsUsualError(double randomUs, double sequentialUs, int channels, String wanted) {
        Random random = new Random(7);
        for (int run = 0; run < Tries.of(30); run++) {
            StorageProfile disk = Profiles.disk(
                    randomUs * random.nextDouble(0.9, 1.25), sequentialUs * random.nextDouble(0.85, 1.2), channels);
            assertThat(values(disk, run % 2 == 0 ? 15 : 18)).containsEntry("random_page_cost", wanted);
        }
    }

    @Test
    void withoutAServerBothEndsOfThePageCostAreShown() {
        List<Advisor.PageCost> costs = Advisor.advise(
                        CLOUD, MACHINE, List.of(), ServerFacts.of(18).build())
                .pageCosts();
        assertThat(costs).containsExactly(new Advisor.PageCost(0.99, "2"), new Advisor.PageCost(0.1, "10"));
        costs.forEach(cost -> assertThat(
                        named("random_page_cost", CLOUD, ServerFacts.of(18).givenCacheHit(Optional.of(cost.cacheHit())))
                                .value())
                .isEqualTo(cost.value()));
    }

    @Test
    void theCacheSizeFollowsTheServersMemoryAndNotOurs() {
        assertThat(values(CLOUD, 18))
                .containsEntry("effective_cache_size", "48GB")
                .containsEntry("read_ahead_kb", "512");
        Machine limited = Profiles.machine(64 * Units.GB, Optional.of(2 * Units.GB));
        assertThat(Advisor.advise(CLOUD, limited, List.of(), ServerFacts.of(18).build())
                        .advice())
                .anyMatch(advice ->
                        advice.name().equals("effective_cache_size") && advice.outcome() == Advice.Kind.NOT_MEASURED);
        assertThat(Advisor.advise(
                                CLOUD,
                                limited,
                                List.of(),
                                ServerFacts.of(18)
                                        .origin(ServerFacts.Origin.SERVER)
                                        .build())
                        .advice())
                .anyMatch(advice ->
                        advice.value().equals("1536MB") && advice.reason().contains("cgroup"));
    }

    @Test
    void everySettingHasARuleAndItsTurn() {
        assertThat(Advisor.ORDER).containsExactlyInAnyOrder(Setting.values());
    }

    static StorageProfile diskWhere(ToDoubleFunction<Scan> factor) {
        return Profiles.disk(800, 16, 16, scan -> factor.applyAsDouble(scan) * Profiles.idealUs(scan, 800, 16, 16));
    }

    static List<Advice> advice(StorageProfile disk, ServerFactsBuilder facts) {
        return Advisor.advise(disk, MACHINE, List.of(), facts.build()).advice();
    }

    static Advice named(String name, StorageProfile disk, ServerFactsBuilder facts) {
        return advice(disk, facts).stream()
                .filter(advice -> advice.name().equals(name))
                .findFirst()
                .orElseThrow();
    }

    private static Map<String, String> values(StorageProfile disk, int version) {
        return advice(disk, ServerFacts.of(version)).stream().collect(Collectors.toMap(Advice::name, Advice::value));
    }
}

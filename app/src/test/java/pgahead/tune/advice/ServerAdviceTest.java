package pgahead.tune.advice;

import static org.assertj.core.api.Assertions.assertThat;
import static pgahead.tune.advice.AdvisorTest.CLOUD;
import static pgahead.tune.advice.AdvisorTest.MACHINE;
import static pgahead.tune.advice.AdvisorTest.advice;
import static pgahead.tune.advice.AdvisorTest.named;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import pgahead.host.Machine;
import pgahead.postgres.settings.Advice;
import pgahead.postgres.settings.InForce;
import pgahead.postgres.settings.Setting;
import pgahead.postgres.settings.Versions;
import pgahead.testkit.Tries;
import pgahead.tune.profile.StorageProfile;
import pgahead.tune.profile.StorageProfileBuilder;
import pgahead.tune.profile.TablespaceDisk;
import pgahead.util.Units;

/** Advice that starts from a real server's settings. */
class ServerAdviceTest {
    static final String PGTUNE =
            "random_page_cost=1.1 effective_io_concurrency=200 maintenance_io_concurrency=100 effective_cache_size=18GB";

    @ParameterizedTest
    @CsvSource({
        "0.86, random_page_cost=6 io_workers=16",
        "0.55, random_page_cost=6 io_workers=16",
        "0.3, random_page_cost=2 io_workers=16",
        "0.02, ''"
    })
    void followsWhatTheServerWaitsFor(double waitShare, String changes) {
        assertThat(changes(advice(CLOUD, waiting(waitShare, server(18, PGTUNE)))))
                .isEqualTo(changes);
    }

    @Test
    void lowersThePageCostAtTheExpenseOfUncachedQueriesOnlyOnTheUsersWord() {
        Advice kept = named("random_page_cost", CLOUD, waiting(0, server(18, "")));
        assertThat(kept.outcome()).isEqualTo(Advice.Kind.KEEP);
        assertThat(kept.reason()).contains("as after a restart");
        assertThat(named("random_page_cost", CLOUD, server(18, "").givenCacheHit(Optional.of(1.0)))
                        .value())
                .isEqualTo("1.1");
        assertThat(named("random_page_cost", CLOUD, server(18, "random_page_cost=100"))
                        .value())
                .isEqualTo("6");
    }

    @Test
    void costsAreInTheServersOwnUnits() {
        String tenths = "seq_page_cost=0.1 random_page_cost=0.11";
        assertThat(named("random_page_cost", CLOUD, waiting(0, server(18, tenths)))
                        .changes())
                .isFalse();
        assertThat(named(
                                "random_page_cost",
                                CLOUD,
                                server(
                                        18,
                                        tenths
                                                + " cpu_tuple_cost=0.001 cpu_index_tuple_cost=0.0005 cpu_operator_cost=0.00025"))
                        .value())
                .isEqualTo("0.6");
        assertThat(named("random_page_cost", CLOUD, server(18, "seq_page_cost=0"))
                        .outcome())
                .isEqualTo(Advice.Kind.NOT_MEASURED);
    }

    @Test
    void keepsValuesThatSomeoneChoseAndThatDoNoHarm() {
        assertThat(
                        changes(
                                advice(
                                        Profiles.disk(200, 16, 2),
                                        server(
                                                18,
                                                "effective_io_concurrency=300 maintenance_io_concurrency=300 io_workers=32 io_max_combine_limit=1MB io_method=io_uring effective_cache_size=6GB"))))
                .isEmpty();
    }

    @Test
    void aPoolThatGrowsAtOnceNeedsNoHigherMinimum() {
        assertThat(named("io_min_workers", CLOUD, server(19, "io_max_workers=32 effective_io_concurrency=64"))
                        .value())
                .isEqualTo("16");
        assertThat(named(
                                "io_min_workers",
                                CLOUD,
                                server(19, "io_max_workers=32 effective_io_concurrency=64 io_worker_launch_interval=0"))
                        .changes())
                .isFalse();
    }

    @Test
    void aSettingThatCannotBeChangedIsKeptAndLaterRulesKnow() {
        List<Advice> advice =
                advice(Profiles.disk(800, 16, 32), server(18, "").addFixed("io_workers", "It awaits a restart."));
        assertThat(advice)
                .filteredOn(next ->
                        next.name().endsWith("io_workers") || next.name().equals("effective_io_concurrency"))
                .hasSize(2)
                .noneMatch(Advice::changes);
    }

    /** Over seeded disks, versions and settings; the second measurement differs from the first by a usual error. */
    @Test
    void adviceIsSafeAndFollowingItSettlesIt() {
        Random random = new Random(12);
        int trials = Tries.of(300);
        int changed = 0;
        for (int trial = 0; trial < trials; trial++) {
            double randomUs = Math.exp(random.nextDouble(Math.log(40), Math.log(8000)));
            double sequentialUs = Math.min(randomUs / 2, random.nextDouble(4, 90));
            int channels = 1 + random.nextInt(1 << random.nextInt(7));
            ServerFactsBuilder facts = server(
                    random.nextInt(Versions.OLDEST, Versions.NEWEST + 1),
                    "random_page_cost=" + List.of("1.1", "2", "4", "25").get(random.nextInt(4))
                            + " effective_io_concurrency="
                            + List.of(0, 1, 16, 200).get(random.nextInt(4)) + " maintenance_io_concurrency="
                            + List.of(0, 10, 300).get(random.nextInt(3)));
            waiting(random.nextDouble(), facts).standby(random.nextInt(4) == 0);
            List<Advice> applied = advice(Profiles.disk(randomUs, sequentialUs, channels), facts).stream()
                    .filter(next -> next.changes() && next.scope() == Advice.Scope.SERVER)
                    .toList();
            for (Advice change : applied) {
                Setting setting = Setting.named(change.name()).orElseThrow();
                assertThat(setting.existsIn(facts.build().version())).isTrue();
                assertThat(change.gain().orElseThrow() + change.risk().orElseThrow())
                        .doesNotContain("NaN", "Infinity")
                        .endsWith(".");
                if (setting.isConcurrency() || setting.isWorkerCount()) {
                    assertThat(Integer.parseInt(change.value())).isGreaterThan(Integer.parseInt(change.current()));
                }
                facts.addSettings(change.name(), new InForce(change.value(), "auto:1"));
            }
            changed += applied.size();
            assertThat(changes(advice(Profiles.disk(randomUs, sequentialUs, channels), facts)))
                    .as("trial %d", trial)
                    .isEmpty();
            // The load may have moved on, and the cache with it. That may raise a value, but must take none back.
            assertThat(advice(Profiles.disk(randomUs, sequentialUs, channels), waiting(0, facts)))
                    .as("trial %d", trial)
                    .noneMatch(next -> next.changes()
                            && applied.stream()
                                    .anyMatch(first -> first.name().equals(next.name())
                                            && first.name().equals("random_page_cost")
                                            && Double.parseDouble(first.value())
                                                    > Double.parseDouble(first.current())));
        }
        assertThat(changed).isGreaterThan(2 * trials);
    }

    @Test
    void aDepthCurveAloneGivesTheSameAnswer() {
        List<Advice> advice = advice(Profiles.throughSql(CLOUD), waiting(0.86, server(18, PGTUNE)));
        assertThat(changes(advice)).isEqualTo("random_page_cost=6 io_workers=16");
        assertThat(advice)
                .anyMatch(next -> next.name().equals("io_method") && next.outcome() == Advice.Kind.NOT_MEASURED);
    }

    @ParameterizedTest
    @CsvSource({"1, NOT_MEASURED", "2, NOT_MEASURED", "3, NOT_MEASURED", "5, CHANGE"})
    void aCurveThatEndsWhileItRisesNeverShowsThatMoreGainsNothing(int points, Advice.Kind workers) {
        StorageProfile cut = StorageProfileBuilder.builder(Profiles.throughSql(CLOUD))
                .depthCurve(CLOUD.depthCurve().subList(0, points))
                .build();
        assertThat(named("io_workers", cut, server(18, "")).outcome()).isEqualTo(workers);
        assertThat(advice(cut, server(18, "")))
                .filteredOn(next -> next.name().endsWith("concurrency"))
                .hasSize(2)
                .allMatch(next -> next.outcome() == Advice.Kind.NOT_MEASURED);
    }

    @Test
    void aLevelCurveThroughSqlShowsThatTheWorkersAreEnough() {
        assertThat(named("io_workers", Profiles.throughSql(Profiles.disk(800, 16, 2)), server(18, ""))
                        .outcome())
                .isEqualTo(Advice.Kind.KEEP);
    }

    @Test
    void aTablespaceGetsAnOptionOnlyWhereTheServersValueDoesNotServe() {
        StorageProfile main = Profiles.disk(850, 66, 4);
        List<TablespaceDisk> disks = List.of(
                new TablespaceDisk(List.of("same"), MACHINE, main),
                new TablespaceDisk(List.of("flash"), MACHINE, Profiles.disk(90, 6, 32)));
        ServerFactsBuilder facts = server(18, "effective_cache_size=9GB")
                .addTablespaces(new ServerFacts.Tablespace(
                        "tenths", Map.of("seq_page_cost", "0.1", "random_page_cost", "0.11"), true))
                .addTablespaces(new ServerFacts.Tablespace("unseen", Map.of("random_page_cost", "1.1"), false));
        assertThat(changes(Advisor.advise(main, MACHINE, disks, facts.build()).advice()))
                .isEqualTo(
                        "random_page_cost=6 io_workers=32 effective_io_concurrency on tablespace flash=64"
                                + " maintenance_io_concurrency on tablespace flash=32 random_page_cost on tablespace flash=4 random_page_cost on tablespace tenths=1");
        assertThat(changes(
                        Advisor.advise(main, MACHINE, disks, facts.standby(true).build())
                                .advice()))
                .contains("maintenance_io_concurrency=256")
                .doesNotContain("maintenance_io_concurrency on");
    }

    @Test
    void aStandbyGetsTheSettingsForReplayThatItsVersionHas() {
        StorageProfile disk = Profiles.disk(800, 16, 4);
        Machine recent = new Machine(
                "Linux 6.1.0",
                "amd64",
                4,
                Units.GB,
                Optional.empty(),
                "/data",
                "ext4",
                Optional.empty(),
                Optional.empty(),
                Optional.empty());
        Advisor.Result on18 = Advisor.advise(
                disk,
                recent,
                List.of(),
                server(18, "recovery_prefetch=off")
                        .standby(true)
                        .replay(Optional.of(
                                new ReplayActivity(true, Optional.of(0.8), 0, Optional.empty(), false, false)))
                        .build());
        assertThat(changes(on18.advice()))
                .contains(
                        "recovery_prefetch=try",
                        "wal_decode_buffer_size=4MB",
                        "recovery_init_sync_method=syncfs",
                        "maintenance_io_concurrency=64");
        assertThat(on18.notes()).anyMatch(note -> note.contains("enough while it needs fewer than 5,000 reads"));
        assertThat(named("recovery_init_sync_method", disk, server(18, "").standby(true))
                        .value())
                .as("on an unknown kernel")
                .isEqualTo("fsync");
        Advisor.Result on13 = Advisor.advise(
                disk, recent, List.of(), server(13, "").standby(true).build());
        assertThat(on13.advice()).noneMatch(advice -> advice.name().startsWith("recovery"));
        assertThat(on13.notes()).anyMatch(note -> note.startsWith("No setting is enough"));
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "off | true  | 0.8  | 0     |       | false | false | try | 80% of its time",
                "off | false | 0    | 0     |       | true  | true  | try | full_page_writes off",
                "off | true  | 0.05 | 0     |       | false | false | off | start to be evicted",
                "off | true  | 0.05 | 0     |       | false | true  | try | If it stops",
                "off | true  |      | 0     |       | false | false | off | no WAL to replay",
                "try | true  | 0.05 | 50000 | 15000 | false | true  | try | off is not safe",
                "try | true  | 0.05 | 50000 | 500   | true  | true  | try | off is not safe",
                "try | true  | 0.05 | 50000 | 15000 | true  | false | off | start to be evicted",
                "try | true  | 0.05 | 50000 | 500   | false | false | off | start to be evicted",
                "try | true  | 0.05 | 50000 | 15000 | false | false | try | off is not safe",
                "try | true  | 0.05 | 50000 | 45000 | false | true  | try | already reads ahead",
                "try | true  | 0.05 | 50000 |       | true  | true  | try | already reads ahead",
                "try | false | 0.05 | 50000 | 500   | true  | true  | try | already reads ahead"
            })
    void advisesRecoveryPrefetchFromWhatReplayDoesAndNeverOffWithoutItsRisk(
            String current,
            boolean images,
            Double waitShare,
            long prefetched,
            Long read,
            boolean cached,
            boolean follower,
            String value,
            String words) {
        Advice advice = named(
                "recovery_prefetch",
                Profiles.disk(800, 16, 4),
                server(18, "recovery_prefetch=" + current)
                        .standby(true)
                        .replay(Optional.of(new ReplayActivity(
                                images,
                                Optional.ofNullable(waitShare),
                                prefetched,
                                Optional.ofNullable(read),
                                cached,
                                follower))));
        assertThat(advice.value()).isEqualTo(value);
        assertThat(advice.reason()).contains(words);
    }

    /** Its data does not fit in its memory. */
    static ServerFactsBuilder server(int version, String settings) {
        ServerFactsBuilder facts = ServerFacts.of(version)
                .origin(ServerFacts.Origin.SERVER)
                .dataSize(Optional.of(new DataSize(500 * Units.GB, 100 * Units.GB, Optional.of(64 * Units.GB))));
        Stream.of(settings.split(" ", -1))
                .filter(line -> !line.isEmpty())
                .map(line -> line.split("=", 2))
                .forEach(sides -> facts.addSettings(sides[0], new InForce(sides[1], "a.conf:1")));
        return facts;
    }

    private static ServerFactsBuilder waiting(double share, ServerFactsBuilder facts) {
        return facts.diskWait(Optional.of(new DiskWait(share, "")));
    }

    static String changes(List<Advice> advice) {
        return advice.stream()
                .filter(next -> next.changes() && next.scope() != Advice.Scope.KERNEL)
                .map(next -> next.label() + "=" + next.value())
                .collect(Collectors.joining(" "));
    }
}

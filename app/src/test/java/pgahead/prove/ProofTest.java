package pgahead.prove;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import pgahead.measure.Ratio;
import pgahead.postgres.client.Plan;
import pgahead.postgres.settings.Advice;
import pgahead.postgres.settings.InForce;
import pgahead.postgres.settings.Setting;
import pgahead.postgres.settings.Settings;
import pgahead.postgres.testbed.Testbed;
import pgahead.postgres.testbed.Timing;
import pgahead.postgres.workload.Query;
import pgahead.postgres.workload.QuerySet;
import pgahead.stream.engine.Clock;
import pgahead.tune.advice.Profiles;
import pgahead.tune.advice.ServerFacts;
import pgahead.util.Progress;

/** On a made-up server with seeded noise, whose best settings are known. */
class ProofTest {
    private static final Query SCAN =
            Query.of("scan", Query.Kind.SCATTERED, "a").with(Map.of("enable_seqscan", "off"));
    private static final Query JOIN = Query.of("join", Query.Kind.JOIN, "b");
    private static final long RESTART_MS = 300;

    private final class Model implements Testbed, Clock {
        private final Random noise = new Random(4);

        @Override
        public long nanos() {
            return nowNanos;
        }

        @Override
        public void sleepUntil(long deadlineNanos) {
            nowNanos = deadlineNanos;
        }

        @Override
        public boolean controlsCache() {
            return !live;
        }

        @Override
        public Optional<String> refusal(Settings settings) {
            return Optional.of("no rings")
                    .filter(_ -> ringsFail && settings.get(Setting.IO_METHOD).equals("io_uring"));
        }

        @Override
        public Plan plan(Query query, Settings settings) {
            String step = query.equals(JOIN) && Double.parseDouble(settings.get(Setting.RANDOM_PAGE_COST)) > 7
                    ? "Hash Join"
                    : "Nested Loop";
            return new Plan(step, List.of(step), Set.of());
        }

        @Override
        public Timing time(Query query, Settings settings, Duration coldLimit, Duration limit) {
            assertThat(refusal(settings)).isEmpty();
            turns++;
            boolean hashed = plan(query, settings).shape().equals("Hash Join");
            tried.add(settings);
            double cold = (query.equals(JOIN) ? (hashed ? 100 * hashedCold : 100) : scanMs.applyAsDouble(settings))
                    * Math.exp(0.01 * noise.nextGaussian());
            double warm = (hashed ? 10 * hashedWarm : 10) * Math.exp(0.01 * noise.nextGaussian());
            boolean cutShort = cold > coldLimit.toMillis() || warm > limit.toMillis();
            cold = Math.min(cold, (double) coldLimit.toMillis());
            warm = Math.min(warm, (double) limit.toMillis());
            nowNanos += (long) (1e6 * (RESTART_MS + cold + warm));
            Timing.Run run = new Timing.Run(warm, false, 100 - readBlocks, readBlocks, "mixed");
            return new Timing(Optional.of(cold), warm, cutShort, live ? List.of(run, run) : List.of(), !live);
        }

        @Override
        public Rows compareRows(Query query, List<Settings> candidates, Duration limit) {
            return rows;
        }
    }

    private ToDoubleFunction<Settings> scanMs = _ -> 100;
    private double hashedCold = 1;
    private double hashedWarm = 1;
    private boolean ringsFail;
    private Testbed.Rows rows = Testbed.Rows.SAME;
    private int turns;
    private int stopAfterTurns = Integer.MAX_VALUE;

    private ServerFacts server = ServerFacts.of(18).build();
    private Map<Setting, String> tunes = Map.of(Setting.IO_WORKERS, "8");
    private List<Query> queries = List.of(SCAN, JOIN);
    private Duration time = Duration.ofHours(1);
    private double seqPageCost = 1;
    private boolean live;
    private long readBlocks;
    private long nowNanos;
    private final List<Settings> tried = new ArrayList<>();

    @Test
    void tunesAdviceStandsUnprovedWhenThereIsNoDifference() throws IOException {
        ProveResult outcome = prove();
        assertThat(outcome.verdict()).startsWith("no difference").contains("stands, unproved");
        assertThat(changes(outcome)).containsExactly("io_workers=8");
        assertThat(outcome.candidates())
                .extracting(CandidateResult::name)
                .containsExactly("default", "advised", "rule-of-thumb");
    }

    @Test
    void theMeasuredWinnerOverridesTunesAdvice() throws IOException {
        scanMs = settings -> 1200.0 / Math.min(16, Integer.parseInt(settings.get(Setting.IO_WORKERS)));
        ProveResult outcome = prove();
        assertThat(outcome.winner()).contains("measured");
        assertThat(changes(outcome)).containsExactly("io_workers=16");
        assertThat(reason(outcome, "io_workers")).contains("the only change", "replaces tune's 8");
        Ratio overall = outcome.candidates().get(2).overall().orElseThrow();
        assertThat(overall.ratio()).isCloseTo((3.75 + 5 + 19) / (20 + 5 + 19), within(0.01));
        assertThat(outcome.verdict()).contains(overall.withInterval()).doesNotContain("Losses");
    }

    @Test
    void raisesBothEndsOfThePoolAndCreditsOnlyTheSet() throws IOException {
        server = ServerFacts.of(19).build();
        tunes = Map.of(Setting.IO_MIN_WORKERS, "8");
        scanMs = settings -> 1200.0 / Math.min(16, Integer.parseInt(settings.get(Setting.IO_MIN_WORKERS)));
        ProveResult outcome = prove();
        assertThat(changes(outcome)).containsExactly("io_min_workers=16", "io_max_workers=16");
        assertThat(reason(outcome, "io_min_workers"))
                .contains("one of 2 changes")
                .doesNotContain("alone");
    }

    @Test
    void theDefaultsWinIfTunesAdviceIsSlower() throws IOException {
        scanMs = settings -> settings.get(Setting.IO_WORKERS).equals("3") ? 100 : 110;
        ProveResult outcome = prove();
        assertThat(outcome.verdict()).startsWith("keep the defaults");
        assertThat(changes(outcome)).isEmpty();
    }

    @Test
    void namesWhatTheWinnerMakesSlower() throws IOException {
        hashedCold = 0.1;
        hashedWarm = 1.25;
        ProveResult outcome = prove();
        assertThat(Double.parseDouble(outcome.advice().getFirst().value())).isGreaterThan(7);
        assertThat(outcome.verdict()).containsPattern("These were slower: join warm, 1\\.2\\d× slower$");
        assertThat(reason(outcome, "random_page_cost")).contains("Varied alone");
        assertThat(outcome.planStudy().queries())
                .singleElement()
                .satisfies(query -> assertThat(query.plans()).hasSize(2));
        assertThat(outcome.planStudy().slowdowns().getFirst().worstCold().orElseThrow())
                .isCloseTo(10, within(0.5));
    }

    @Test
    void aWarmGainMayCostColdTimeOnlyAtTheUsersOwnMix() throws IOException {
        hashedCold = 1.3;
        hashedWarm = 0.1;
        assertThat(prove().winner()).contains("advised");
        server = ServerFacts.of(18).givenCacheHit(Optional.of(0.9)).build();
        assertThat(prove().winner()).contains("measured");
    }

    @Test
    void aRestartHasToGainAQuarter() throws IOException {
        scanMs = settings -> settings.get(Setting.IO_METHOD).equals("sync") ? 75 : 100;
        assertThat(changes(prove())).containsExactly("io_workers=8");
        scanMs = settings -> settings.get(Setting.IO_METHOD).equals("sync") ? 100 : 400;
        assertThat(changes(prove())).containsExactly("io_method=sync");
    }

    @Test
    void neverTurnsReadingAheadOff() throws IOException {
        tunes = Map.of(Setting.EFFECTIVE_IO_CONCURRENCY, "1");
        prove();
        assertThat(tried).isNotEmpty().noneMatch(settings -> settings.values().containsValue("0"));
    }

    @Test
    void onlyUncachedRepeatsCanRefuteTunesAdvice() throws IOException {
        live = true;
        tunes = Map.of(Setting.RANDOM_PAGE_COST, "10");
        hashedWarm = 3;
        ProveResult cached = prove();
        assertThat(changes(cached)).containsExactly("random_page_cost=10");
        assertThat(cached.verdict()).contains("gain was not tested", "These were slower: join");
        readBlocks = 100;
        assertThat(changes(prove())).isEmpty();
    }

    @Test
    void triesPageCostsInTheServersUnits() throws IOException {
        live = true;
        seqPageCost = 0.5;
        tunes = Map.of();
        ProveResult outcome = prove();
        assertThat(outcome.planStudy().slowdowns().getFirst().randomPageCost()).isEqualTo(0.55);
        assertThat(outcome.planStudy().slowdowns().getLast().randomPageCost()).isEqualTo(25);
        assertThat(outcome.candidates().getLast().settings()).containsEntry("random_page_cost", "0.55");
    }

    @ParameterizedTest
    @ValueSource(ints = {5, 10, 20, 40, 60, 120})
    void endsInTimeWithAVerdictOnTheQueriesThatFinished(int seconds) throws IOException {
        time = Duration.ofSeconds(seconds);
        queries = IntStream.range(0, 20)
                .mapToObj(number -> Query.of("q" + number, Query.Kind.FULL, "c"))
                .toList();
        ProveResult outcome = prove();
        assertThat(nowNanos / 1e9).isLessThan(1.2 * seconds);
        assertThat(outcome.winner()).isPresent();
        assertThat(outcome.complete()).isEqualTo(seconds >= 60);
        assertThat(outcome.warnings())
                .filteredOn(warning -> warning.contains("q19"))
                .hasSize(seconds >= 60 ? 0 : 1);
        assertThat(outcome.warnings()).hasSizeLessThan(4);
    }

    @Test
    void aRunThatADeadlineCutsIsNotRecorded() throws IOException {
        time = Duration.ofSeconds(30);
        scanMs = _ -> 50_000;
        ProveResult outcome = prove();
        assertThat(nowNanos / 1e9).isLessThan(36);
        assertThat(outcome.search()).isEmpty();
        assertThat(outcome.queries()).extracting(ProveResult.QueryCheck::name).containsExactly("join");
        assertThat(outcome.winner()).isPresent();
    }

    @Test
    void aLeadThatOnlyTheSearchSawIsNotAdvised() throws IOException {
        scanMs = settings -> turns < 16 && settings.get(Setting.IO_METHOD).equals("sync") ? 20 : 100;
        ProveResult outcome = prove();
        assertThat(outcome.candidates())
                .anyMatch(candidate -> candidate.settings().get("io_method").equals("sync"));
        assertThat(outcome.winner()).contains("advised");
    }

    @Test
    void timesIoUringButNeverAdvisesIt() throws IOException {
        scanMs = settings -> settings.get(Setting.IO_METHOD).equals("io_uring") ? 10 : 100;
        ProveResult outcome = prove();
        assertThat(outcome.candidates().getLast().cold().orElseThrow().ratio()).isCloseTo(0.55, within(0.02));
        assertThat(outcome.advice())
                .isNotEmpty()
                .noneMatch(advice -> advice.value().equals("io_uring"));
        assertThat(outcome.warnings()).anyMatch(warning -> warning.matches(".*io_uring was 1\\.\\d+× faster.*"));
    }

    @Test
    void dropsAMethodThatDoesNotStart() throws IOException {
        ringsFail = true;
        assertThat(prove().warnings()).singleElement().asString().contains("io_uring is left out", "no rings");
    }

    @Test
    void givesNoAdviceIfTheRowsDiffer() throws IOException {
        rows = Testbed.Rows.DIFFERENT;
        ProveResult outcome = prove();
        assertThat(outcome.trusted()).isFalse();
        assertThat(outcome.advice()).isEmpty();
    }

    @Test
    void keepsWhatHadFinishedWhereverItIsStopped() throws IOException {
        prove();
        int allTurns = turns;
        for (stopAfterTurns = 16; stopAfterTurns < allTurns; stopAfterTurns++) {
            ProveResult outcome = prove();
            assertThat(outcome.complete()).isFalse();
            assertThat(outcome.search()).isNotEmpty();
            assertThat(outcome.advice().isEmpty()).isEqualTo(outcome.rounds() < 2);
        }
    }

    @Test
    void intervalsCoverTheTruthNineteenTimesInTwenty() {
        Random random = new Random(4);
        IntFunction<List<Double>> runs = query -> random.doubles(3)
                .mapToObj(_ -> Math.pow(2, query) * Math.exp(0.2 * random.nextGaussian()))
                .toList();
        for (int terms : List.of(1, 6)) {
            long misses = IntStream.range(0, 2000)
                    .filter(_ -> Totals.of(IntStream.range(0, terms)
                                    .mapToObj(query -> {
                                        List<List<Double>> entrants =
                                                List.of(runs.apply(query), runs.apply(query), runs.apply(query));
                                        return Totals.Term.of(entrants.get(0), entrants.get(1), entrants);
                                    })
                                    .toList())
                            .differs())
                    .count();
            assertThat(misses).isBetween(70L, 130L);
        }
    }

    @Test
    void findsWhereTheTimesCross() {
        List<Double> shares = List.of(0.01, 0.1, 1.0);
        assertThat(BreakEven.crossing(shares, List.of(0.05, 0.5, 5.0), 2, true)).isCloseTo(0.2, within(1e-9));
        assertThat(BreakEven.crossing(shares, List.of(0.05, 0.5, 2.0), 2, false))
                .isCloseTo(0.2, within(1e-9));
        assertThat(BreakEven.crossing(shares, List.of(2.0, 20.0, 200.0), 0, true))
                .isCloseTo(0.005, within(1e-9));
    }

    private static List<String> changes(ProveResult outcome) {
        return outcome.advice().stream()
                .filter(Advice::changes)
                .map(advice -> advice.name() + "=" + advice.value())
                .toList();
    }

    private static String reason(ProveResult outcome, String setting) {
        return outcome.advice().stream()
                .filter(advice -> advice.name().equals(setting))
                .findFirst()
                .orElseThrow()
                .reason();
    }

    private ProveResult prove() throws IOException {
        turns = 0;
        Model model = new Model();
        Proof proof = new Proof(
                new Proof.Request(
                        server.toBuilder()
                                .addSettings("seq_page_cost", new InForce(String.valueOf(seqPageCost), "a:1"))
                                .build(),
                        Optional.of(Profiles.disk(800, 16, 16)),
                        tunes.entrySet().stream()
                                .map(entry -> server.advise(entry.getKey(), entry.getValue(), ""))
                                .toList(),
                        Optional.empty(),
                        new QuerySet(queries, List.of(SCAN), List.of()),
                        new Proof.Limits(time, Duration.ofMinutes(1))),
                model,
                model,
                new Progress() {
                    @Override
                    public void update(String activity, double shareDone) {}

                    @Override
                    public void note(String message) {}
                },
                () -> turns >= stopAfterTurns);
        proof.run();
        return proof.result(true, List.of(), List.of()).build();
    }
}

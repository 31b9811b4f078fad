package pgahead.prove;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static pgahead.prove.SimulatedProofs.changes;
import static pgahead.prove.SimulatedProofs.text;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import pgahead.measure.Ratio;
import pgahead.output.ProveSection;
import pgahead.output.RatioText;
import pgahead.output.Snippets;
import pgahead.postgres.client.Plan;
import pgahead.postgres.settings.Setting;
import pgahead.postgres.settings.Settings;
import pgahead.postgres.testbed.Testbed;
import pgahead.postgres.testbed.Timing;
import pgahead.postgres.workload.Query;
import pgahead.postgres.workload.QuerySet;
import pgahead.prove.result.CandidateResult;
import pgahead.prove.result.Outcome;
import pgahead.prove.result.ProveResult;
import pgahead.prove.result.ProveResultBuilder;
import pgahead.prove.scratch.ScratchProof;
import pgahead.prove.trial.Starting;
import pgahead.tune.advice.Profiles;
import pgahead.tune.advice.ServerFacts;

/** On a made-up server with seeded noise, whose best settings are known. */
class ScratchProofTest {
    private static final Query SCAN =
            Query.of("scan", Query.Kind.SCATTERED, "a").with(Map.of("enable_seqscan", "off"));
    private static final Query JOIN = Query.of("join", Query.Kind.JOIN, "b");
    private static final long RESTART_MS = 300;

    private final class Model implements Testbed {
        private final Random noise = new Random(4);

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
            clock.spend(RESTART_MS + cold + warm);
            return new Timing(Optional.of(cold), warm, cutShort, List.of(), true);
        }

        @Override
        public RowCheck compareRows(Query query, List<Settings> candidates, Duration limit) {
            return RowCheck.of(rows);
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
    private final SimulatedProofs clock = new SimulatedProofs();
    private final List<Settings> tried = new ArrayList<>();

    @Test
    void advisesNothingWhereThereIsNoDifference() throws IOException {
        ProveResult outcome = prove();
        assertThat(outcome.outcome()).isEqualTo(Outcome.KEEP);
        assertThat(changes(outcome)).isEmpty();
        assertThat(text(outcome)).startsWith("Keep PostgreSQL's defaults").doesNotContain("Make the change");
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
        assertThat(text(outcome))
                .contains(RatioText.withInterval(overall), "Next: Make the change")
                .doesNotContain("Slower:");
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
    void aSnippetForAnAssumedVersionCannotStopAnother() throws IOException {
        scanMs = settings -> 1200.0 / Math.min(8, Integer.parseInt(settings.get(Setting.IO_WORKERS)));
        ProveResult given = prove();
        assertThat(Snippets.of(given).conf()).contains("\nio_workers = 8");
        assertThat(Snippets.of(ProveResultBuilder.builder(given)
                                .versionAssumed(true)
                                .build())
                        .conf())
                .containsPattern("\n#.*io_workers = 8")
                .doesNotContain("\nio_workers");
    }

    @Test
    void theDefaultsWinIfTunesAdviceIsSlower() throws IOException {
        scanMs = settings -> settings.get(Setting.IO_WORKERS).equals("3") ? 100 : 110;
        ProveResult outcome = prove();
        assertThat(outcome.outcome()).isEqualTo(Outcome.KEEP);
        assertThat(changes(outcome)).isEmpty();
    }

    @Test
    void namesWhatTheWinnerMakesSlower() throws IOException {
        hashedCold = 0.1;
        hashedWarm = 1.25;
        ProveResult outcome = prove();
        assertThat(Double.parseDouble(outcome.advice().getFirst().value())).isGreaterThan(7);
        assertThat(text(outcome)).containsPattern("Slower: join warm, 1\\.2\\d× slower\\.");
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
        assertThat(changes(prove())).isEmpty();
        server = ServerFacts.of(18).givenCacheHit(Optional.of(0.9)).build();
        assertThat(prove().winner()).contains("measured");
    }

    @Test
    void aRestartHasToGainMuch() throws IOException {
        scanMs = settings -> settings.get(Setting.IO_METHOD).equals("sync") ? 75 : 100;
        assertThat(changes(prove())).isEmpty();
        scanMs = settings -> settings.get(Setting.IO_METHOD).equals("sync") ? 100 : 800;
        assertThat(changes(prove())).containsExactly("io_method=sync");
    }

    @Test
    void neverTurnsReadingAheadOff() throws IOException {
        tunes = Map.of(Setting.EFFECTIVE_IO_CONCURRENCY, "1");
        prove();
        assertThat(tried).isNotEmpty().noneMatch(settings -> settings.values().containsValue("0"));
    }

    @Test
    void passesOnNothingOfTunesThatItDidNotTime() throws IOException {
        scanMs = settings -> 1200.0 / Math.min(8, Integer.parseInt(settings.get(Setting.IO_WORKERS)));
        tunes = Map.of(Setting.IO_WORKERS, "8", Setting.EFFECTIVE_CACHE_SIZE, "17GB");
        ProveResult outcome = prove();
        assertThat(changes(outcome)).containsExactly("io_workers=8");
        assertThat(reason(outcome, "effective_cache_size")).contains("tune advises 17GB");
    }

    @ParameterizedTest
    @ValueSource(ints = {5, 10, 20, 40, 60, 120})
    void endsInTimeWithAVerdictOnTheQueriesThatFinished(int seconds) throws IOException {
        time = Duration.ofSeconds(seconds);
        queries = IntStream.range(0, 20)
                .mapToObj(number -> Query.of("q" + number, Query.Kind.FULL, "c"))
                .toList();
        ProveResult outcome = prove();
        assertThat(clock.seconds()).isLessThan(1.2 * seconds);
        assertThat(outcome.winner()).isPresent();
        assertThat(outcome.complete()).isEqualTo(seconds >= 60);
        assertThat(text(outcome).matches(".*Not tested: [^.]*q19\\..*")).isEqualTo(seconds < 60);
        assertThat(outcome.outcome()).isEqualTo(seconds >= 60 ? Outcome.KEEP : Outcome.UNPROVED);
    }

    @Test
    void aRunThatADeadlineCutsIsNotRecorded() throws IOException {
        time = Duration.ofSeconds(30);
        scanMs = _ -> 50_000;
        ProveResult outcome = prove();
        assertThat(clock.seconds()).isLessThan(36);
        assertThat(outcome.search()).isEmpty();
        assertThat(outcome.queries()).extracting(ProveResult.QueryCheck::name).containsExactly("join");
        assertThat(outcome.winner()).isPresent();
    }

    @Test
    void aLeadThatOnlyTheSearchSawIsNotAdvised() throws IOException {
        scanMs = settings -> turns < 16 && settings.get(Setting.IO_METHOD).equals("sync") ? 20 : 400;
        ProveResult outcome = prove();
        assertThat(outcome.candidates())
                .anyMatch(candidate -> candidate.settings().get("io_method").equals("sync"));
        assertThat(changes(outcome)).isEmpty();
    }

    @Test
    void timesIoUringButNeverAdvisesIt() throws IOException {
        scanMs = settings -> settings.get(Setting.IO_METHOD).equals("io_uring") ? 10 : 100;
        ProveResult outcome = prove();
        assertThat(outcome.candidates().getLast().cold().orElseThrow().ratio()).isCloseTo(0.55, within(0.02));
        assertThat(outcome.advice())
                .isNotEmpty()
                .noneMatch(advice -> advice.value().equals("io_uring"));
        assertThat(text(outcome)).containsPattern("io_uring looked 1\\.\\d+× faster");
    }

    @Test
    void dropsAMethodThatDoesNotStart() throws IOException {
        ringsFail = true;
        assertThat(new ProveSection(prove()).warnings())
                .singleElement()
                .asString()
                .contains("io_uring is left out", "no rings");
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

    private static String reason(ProveResult outcome, String setting) {
        return new ProveSection(outcome)
                .advice().stream()
                        .filter(advice -> advice.name().equals(setting))
                        .findFirst()
                        .orElseThrow()
                        .reason();
    }

    private ProveResult prove() throws IOException {
        turns = 0;
        Model model = new Model();
        ScratchProof proof = new ScratchProof(
                new Starting(
                        server,
                        Optional.of(Profiles.disk(800, 16, 16)),
                        tunes.entrySet().stream()
                                .map(entry -> server.advise(entry.getKey(), entry.getValue(), ""))
                                .toList()),
                new QuerySet(queries, List.of(SCAN), List.of()),
                clock.runner(model, time, () -> turns >= stopAfterTurns));
        proof.run();
        return clock.finish(proof.result(true), proof.score(), Optional.empty());
    }
}

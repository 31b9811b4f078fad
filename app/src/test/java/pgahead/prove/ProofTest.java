package pgahead.prove;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.Random;
import java.util.Set;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import pgahead.common.Progress;
import pgahead.postgres.settings.Setting;
import pgahead.sql.Plan;
import pgahead.testbed.Settings;
import pgahead.testbed.Testbed;
import pgahead.testbed.Timing;
import pgahead.tune.advice.Advice;
import pgahead.tune.advice.Profiles;
import pgahead.tune.advice.ServerFacts;
import pgahead.workload.Query;
import pgahead.workload.QuerySet;

/** On a made-up server with seeded noise, whose best settings are known. */
class ProofTest {
    private static final Query SCAN =
            Query.of("scan", Query.Kind.SCATTERED, "a").with(Map.of("enable_seqscan", "off"));
    private static final Query JOIN = Query.of("join", Query.Kind.JOIN, "b");
    private static final ServerFacts SERVER = new ServerFacts(18, OptionalDouble.empty());

    private final class Model implements Testbed {
        private final Random noise = new Random(4);

        @Override
        public boolean controlsCache() {
            return true;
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
            double cold = query.equals(SCAN) ? scanMs.applyAsDouble(settings) : hashed ? 100 * hashedCold : 100;
            double warm = hashed ? 10 * hashedWarm : 10;
            return new Timing(
                    Optional.of(cold * Math.exp(0.01 * noise.nextGaussian())),
                    warm * Math.exp(0.01 * noise.nextGaussian()),
                    false,
                    List.of());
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

    @Test
    void saysNoDifferenceWhenThereIsNone() throws IOException {
        Proof.Outcome outcome = prove();
        assertThat(outcome.verdict()).startsWith("no difference");
        assertThat(outcome.advice()).isNotEmpty().noneMatch(Advice::changes);
        assertThat(outcome.candidates())
                .extracting(CandidateResult::name)
                .containsExactly("default", "advised", "rule-of-thumb");
    }

    @Test
    void theMeasuredWinnerOverridesTunesAdvice() throws IOException {
        scanMs = settings -> 1200.0 / Math.min(16, Integer.parseInt(settings.get(Setting.IO_WORKERS)));
        Proof.Outcome outcome = prove();
        assertThat(outcome.winner()).contains("measured");
        assertThat(outcome.advice()).filteredOn(Advice::changes).singleElement().satisfies(advice -> {
            assertThat(advice.name() + "=" + advice.value()).isEqualTo("io_workers=16");
            assertThat(advice.reason()).contains("Corrects tune's 8");
        });
        assertThat(outcome.verdict()).startsWith("cold scattered reads 5.3").endsWith("nothing slower");
    }

    @Test
    void namesWhatTheWinnerMakesSlower() throws IOException {
        hashedCold = 0.1;
        hashedWarm = 2;
        Proof.Outcome outcome = prove();
        assertThat(Double.parseDouble(outcome.advice().getFirst().value())).isGreaterThan(7);
        assertThat(outcome.verdict()).endsWith("slower: join warm 2.0x");
        assertThat(outcome.plans().queries())
                .singleElement()
                .satisfies(query -> assertThat(query.plans()).hasSize(2));
        assertThat(outcome.plans().slowdowns().getFirst().worstCold().orElseThrow())
                .isCloseTo(10, within(0.5));
    }

    @Test
    void aLeadThatOnlyTheSearchSawIsNotAdvised() throws IOException {
        scanMs = settings -> turns < 16 && settings.get(Setting.IO_METHOD).equals("sync") ? 50 : 100;
        Proof.Outcome outcome = prove();
        assertThat(outcome.candidates())
                .anyMatch(candidate -> candidate.settings().get("io_method").equals("sync"));
        assertThat(outcome.winner()).contains("default");
    }

    @Test
    void timesIoUringButNeverAdvisesIt() throws IOException {
        scanMs = settings -> settings.get(Setting.IO_METHOD).equals("io_uring") ? 10 : 100;
        Proof.Outcome outcome = prove();
        assertThat(outcome.candidates().getLast().cold().orElseThrow().ratio()).isLessThan(0.4);
        assertThat(outcome.advice())
                .isNotEmpty()
                .noneMatch(advice -> advice.value().equals("io_uring"));
        assertThat(outcome.warnings()).anyMatch(warning -> warning.contains("io_uring took 0.3"));
    }

    @Test
    void dropsAMethodThatDoesNotStart() throws IOException {
        ringsFail = true;
        assertThat(prove().warnings()).singleElement().asString().contains("io_uring is left out", "no rings");
    }

    @Test
    void givesNoAdviceIfTheRowsDiffer() throws IOException {
        rows = Testbed.Rows.DIFFERENT;
        Proof.Outcome outcome = prove();
        assertThat(outcome.trusted()).isFalse();
        assertThat(outcome.advice()).isEmpty();
    }

    @Test
    void keepsWhatHadFinishedWhereverItIsStopped() throws IOException {
        prove();
        int allTurns = turns;
        for (stopAfterTurns = 16; stopAfterTurns < allTurns; stopAfterTurns++) {
            Proof.Outcome outcome = prove();
            assertThat(outcome.complete()).isFalse();
            assertThat(outcome.search()).isNotEmpty();
            assertThat(outcome.advice().isEmpty()).isEqualTo(outcome.rounds() < 2);
        }
    }

    @Test
    void intervalsCoverTheTruthNineteenTimesInTwenty() {
        Random random = new Random(4);
        Supplier<List<Double>> runs = () -> random.doubles(3)
                .mapToObj(_ -> Math.exp(0.2 * random.nextGaussian()))
                .toList();
        for (int terms : List.of(1, 6)) {
            long misses = IntStream.range(0, 2000)
                    .filter(_ -> Ratio.of(IntStream.range(0, terms)
                                    .mapToObj(_ -> {
                                        List<List<Double>> entrants = List.of(runs.get(), runs.get(), runs.get());
                                        return Ratio.Term.of(entrants.get(0), entrants.get(1), entrants);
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

    private Proof.Outcome prove() throws IOException {
        turns = 0;
        Proof proof = new Proof(
                new Proof.Request(
                        SERVER,
                        Optional.of(Profiles.disk(800, 16, 16)),
                        List.of(SERVER.advise(Setting.IO_WORKERS, 8, "")),
                        new QuerySet(List.of(SCAN, JOIN), List.of(SCAN), List.of()),
                        new Proof.Limits(Duration.ofHours(1), Duration.ofMinutes(1))),
                new Model(),
                new Progress() {
                    @Override
                    public void update(String activity, double shareDone) {}

                    @Override
                    public void note(String message) {}
                },
                () -> turns >= stopAfterTurns);
        proof.run();
        return proof.outcome(true);
    }
}

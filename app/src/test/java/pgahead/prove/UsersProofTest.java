package pgahead.prove;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static pgahead.prove.SimulatedProofs.changes;
import static pgahead.prove.SimulatedProofs.text;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import pgahead.measure.Ratio;
import pgahead.postgres.client.Plan;
import pgahead.postgres.settings.InForce;
import pgahead.postgres.settings.Setting;
import pgahead.postgres.settings.Settings;
import pgahead.postgres.testbed.QueryContext;
import pgahead.postgres.testbed.Timing;
import pgahead.postgres.testbed.UsersServer;
import pgahead.postgres.workload.Call;
import pgahead.postgres.workload.Query;
import pgahead.postgres.workload.QueryUse;
import pgahead.prove.result.ChangeRequest;
import pgahead.prove.result.Outcome;
import pgahead.prove.result.ProveResult;
import pgahead.prove.result.Untested;
import pgahead.prove.trial.PageCosts;
import pgahead.prove.trial.Starting;
import pgahead.prove.users.UsersProof;
import pgahead.tune.advice.Profiles;
import pgahead.tune.advice.ServerFacts;
import pgahead.util.Units;

/** On a made-up running server with seeded noise, whose queries' plans and times are known. */
class UsersProofTest {
    private static final String INDEX = "Index Scan on t";
    private static final String BITMAP = "Bitmap Heap Scan on t";
    private static final String WHOLE = "Seq Scan on t";

    private record Way(String plan, double coldMs, double warmMs) {}

    /** A query runs the second way from a page cost on. */
    private record Known(Query query, Way below, double from, Way above) {
        Way under(Settings settings) {
            String pinned = settings.pin().get("random_page_cost");
            return (pinned == null ? PageCosts.valueOf(settings) : Double.parseDouble(pinned)) < from ? below : above;
        }
    }

    private final class Server implements UsersServer {
        private double load = 1;

        @Override
        public boolean isInUse() {
            return !isCopyOf18;
        }

        @Override
        public boolean canPin() {
            return canPin;
        }

        @Override
        public boolean hasColdRuns() {
            return firstReads > 0;
        }

        @Override
        public boolean hidesQueries(Query query) {
            return false;
        }

        @Override
        public boolean madeUpValuesFor(Query query) {
            return false;
        }

        @Override
        public long bytesOf(Query query, List<String> tables) {
            return tableBytes;
        }

        @Override
        public QueryContext contextOf(Query query, Plan plan) {
            return context;
        }

        @Override
        public Optional<String> refusal(Settings settings) {
            return Optional.empty();
        }

        @Override
        public Plan plan(Query query, Settings settings) {
            clock.spend(1);
            String step = known.get(query.name()).under(settings).plan();
            return new Plan(step, List.of(step), Set.of("t"));
        }

        @Override
        public Object essence(Query query, Settings settings) {
            Plan plan = plan(query, settings);
            return List.of(
                    plan,
                    plan.mayReadAhead()
                            ? List.of(settings.get(Setting.EFFECTIVE_IO_CONCURRENCY), speedUp(settings))
                            : "");
        }

        @Override
        public Timing time(Query query, Settings settings, Duration coldLimit, Duration limit) {
            Way way = known.get(query.name()).under(settings);
            ran.add(query.name() + " " + way.plan());
            // The host's load wanders between 1 and 2.
            load = Math.clamp(load * Math.exp(drift * random.nextGaussian()), 1, 2);
            boolean first = ran.stream()
                            .filter(run -> run.startsWith(query.name() + " "))
                            .count()
                    <= firstReads;
            boolean cached = ran.size() > runsUntilCached
                    || ran.stream().limit(ran.size() - 1L).anyMatch(run -> run.endsWith(WHOLE));
            double diskMs = (way.coldMs() - way.warmMs()) / (way.plan().equals(BITMAP) ? speedUp(settings) : 1);
            double cold = Math.min(noisy(way.warmMs() + (cached ? cachedReadMs * way.coldMs() : diskMs)), (double)
                    coldLimit.toMillis());
            double warm = noisy(way.warmMs());
            clock.spend((first ? cold : 0) + warm + 2);
            long blocks = (long) way.coldMs();
            return new Timing(
                    Optional.of(cold),
                    warm,
                    cold == coldLimit.toMillis(),
                    List.of(
                            new Timing.Run(cold, true, 0, blocks, "read"),
                            new Timing.Run(warm, false, blocks, 0, "cached")),
                    first);
        }

        @Override
        public RowCheck compareRows(Query query, List<Settings> candidates, Duration limit) {
            return RowCheck.of(Rows.SAME);
        }

        /** Only many workers and a high concurrency together gain anything. */
        private double speedUp(Settings settings) {
            return isCopyOf18
                            && settings.get(Setting.IO_METHOD).equals("worker")
                            && Integer.parseInt(settings.get(Setting.IO_WORKERS)) >= 16
                            && Integer.parseInt(settings.get(Setting.EFFECTIVE_IO_CONCURRENCY)) >= 64
                    ? 2
                    : 1;
        }

        private double noisy(double ms) {
            return ms * load * Math.exp(noise * random.nextGaussian());
        }
    }

    private final SimulatedProofs clock = new SimulatedProofs();
    private final Random random = new Random(4);
    private final Map<String, Known> known = new LinkedHashMap<>();
    private final List<String> ran = new ArrayList<>();
    private QueryContext context = new QueryContext(false, false, false, "advisor");
    private Duration time = Duration.ofSeconds(60);
    private Optional<String> tunesPageCost = Optional.empty();
    private String pageCost = "1.1";
    private String seqPageCost = "1";
    private int firstReads = Integer.MAX_VALUE;
    private int stopAfterRuns = Integer.MAX_VALUE;
    private double noise = 0.05;
    private double drift;
    private int runsUntilCached = Integer.MAX_VALUE;
    private double cachedReadMs;
    private boolean canPin;
    private boolean isCopyOf18;
    private long tableBytes = Units.GB;

    @Test
    void findsEachQueryThatAnotherPlanHelpsOnABusyHost() throws IOException {
        addApplication();
        noise = 0.2;
        drift = 0.1;
        for (int run = 0; run < 5; run++) {
            ProveResult result = prove();
            assertThat(result.outcome()).isEqualTo(Outcome.PROVED);
            assertThat(changes(result)).containsExactly("random_page_cost=4");
            assertThat(effects(result))
                    .containsExactly(
                            "join no-setting-helps", "export no-setting-helps", "product faster", "events faster");
            assertThat(ran.getFirst()).startsWith("product");
            assertThat(clock.seconds()).isLessThan(62);
        }
    }

    @Test
    void saysWhatItHadNoTimeToTest() throws IOException {
        addApplication();
        time = Duration.ofSeconds(3);
        ProveResult result = prove();
        assertThat(result.complete()).isFalse();
        assertThat(effects(result)).contains("join not-tested", "export not-tested", "product not-tested");
        assertThat(changes(result)).isEmpty();
        assertThat(text(result))
                .startsWith("Unproved, so change nothing. Time ran out")
                .contains("Not tested: join; export; product.", "Next: For a proof, run it again with a longer --time.")
                .doesNotContainIgnoringCase("no setting helps");
    }

    @Test
    void neverAdvisesAMeasuredLoss() throws IOException {
        add("join", Optional.empty(), new Way(INDEX, 10, 10), 3, new Way(WHOLE, 28, 28));
        firstReads = 0;
        tunesPageCost = Optional.of("6");
        ProveResult result = prove();
        assertThat(result.outcome()).isEqualTo(Outcome.KEEP);
        assertThat(changes(result)).isEmpty();
        assertThat(text(result))
                .containsPattern(
                        "^Keep the server's present settings.*With tune's advice, the queries together were 2\\.\\d+× slower")
                .doesNotContain("Make the change");
    }

    @Test
    void goesOnUntilALikelyLossIsShown() throws IOException {
        add("join", Optional.empty(), new Way(INDEX, 10, 10), 3, new Way(WHOLE, 22, 22));
        firstReads = 0;
        tunesPageCost = Optional.of("6");
        noise = 0.25;
        for (int run = 0; run < 20; run++) {
            ProveResult result = prove();
            assertThat(result.outcome()).as(text(result)).isEqualTo(Outcome.KEEP);
        }
    }

    @Test
    void tunesAdviceIsUnprovedByCachedRunsThatDoNotDiffer() throws IOException {
        add("range", Optional.empty(), new Way(INDEX, 10, 10), 3, new Way(BITMAP, 10, 10));
        firstReads = 0;
        tunesPageCost = Optional.of("6");
        ProveResult result = prove();
        assertThat(result.cause()).contains(Outcome.Cause.CACHED_ONLY);
        assertThat(changes(result)).isEmpty();
        assertThat(text(result)).startsWith("Unproved").contains("prove -D").doesNotContain("Make the change");
    }

    @Test
    void spendsItsTimeBeforeItGivesUp() throws IOException {
        add("erratic", Optional.empty(), new Way(INDEX, 300, 300), 3, new Way(BITMAP, 270, 270));
        noise = 1.2;
        ProveResult result = prove();
        assertThat(result.cause()).contains(Outcome.Cause.OUT_OF_TIME);
        assertThat(effects(result)).containsExactly("erratic no-difference");
        assertThat(clock.seconds()).isBetween(52.0, 62.0);
    }

    @Test
    void asksForMoreValuesWhenFirstReadsRunOut() throws IOException {
        add("product", Optional.empty(), new Way(INDEX, 1000, 4), 2, new Way(BITMAP, 800, 4));
        firstReads = 4;
        noise = 0.2;
        ProveResult result = prove();
        assertThat(result.cause()).as(text(result)).contains(Outcome.Cause.FEW_VALUES);
        assertThat(ran).hasSizeLessThan(20);
    }

    @Test
    void timesNothingElseWhereThePlannerHasNoOtherPlan() throws IOException {
        add("export", Optional.of(2500.0), new Way(INDEX, 2500, 8), 100, new Way(INDEX, 2500, 8));
        ProveResult result = prove();
        assertThat(result.outcome()).isEqualTo(Outcome.NOT_TESTED);
        assertThat(result.cause()).contains(Outcome.Cause.NO_OTHER_PLAN);
        assertThat(effects(result)).containsExactly("export no-setting-helps");
        assertThat(ran).hasSize(2);
    }

    @Test
    void neitherRunsNorRulesOutAPlanThatWouldFillTheCache() throws IOException {
        add("export", Optional.of(2500.0), new Way(INDEX, 2500, 8), 25, new Way(WHOLE, 900, 500));
        ProveResult result = prove();
        assertThat(effects(result)).containsExactly("export not-tested");
        assertThat(ran).containsOnly("export " + INDEX);
        assertThat(text(result)).contains("read a whole table");
    }

    @Test
    void aPlanThatCachesTheTableWaitsUntilTheOthersAreProved() throws IOException {
        add("report", Optional.of(3000.0), new Way(INDEX, 3000, 10), 8, new Way(WHOLE, 900, 100));
        add("product", Optional.of(1100.0), new Way(INDEX, 1100, 3.7), 1.5, new Way(BITMAP, 280, 4.3));
        tableBytes = 50 * Units.MB;
        ProveResult result = prove();
        assertThat(changes(result)).containsExactly("random_page_cost=4");
        assertThat(effects(result)).containsExactly("report not-tested", "product faster");
        assertThat(ran.indexOf("report " + WHOLE)).isGreaterThan(11);
        assertThat(clock.seconds()).isLessThan(40);
    }

    @Test
    void keepsItsVerdictWhenTheTableBecomesCachedOnAHostWhereCachedReadsAreDear() throws IOException {
        add("product", Optional.of(1100.0), new Way(INDEX, 1100, 3.7), 1.5, new Way(BITMAP, 280, 4.3));
        runsUntilCached = 4;
        cachedReadMs = 0.05;
        noise = 0.01;
        ProveResult result = prove();
        assertThat(effects(result)).containsExactly("product faster");
        assertThat(text(result)).containsPattern("in place of 1\\.\\d+ s\\. Warm");
    }

    @Test
    void aTablespacesOwnSettingsRuleNothingOut() throws IOException {
        add("product", Optional.of(1000.0), new Way(INDEX, 1000, 4), 100, new Way(INDEX, 1000, 4));
        context = new QueryContext(false, false, true, "advisor");
        assertThat(causes(prove())).containsExactly(Untested.Cause.TABLESPACE);
    }

    @ParameterizedTest
    @CsvSource({
        "0.13, 3144, true, false, ROW_SECURITY",
        "0.05, 3, false, true, SEARCH_PATH",
        "0.05, 35, false, false, PARAMETER_TYPES",
        "900, 2, false, true, SEARCH_PATH"
    })
    void givesNoVerdictWhereTheReplayIsNotWhatWasLogged(
            double replayMs, double loggedMs, boolean rowSecurity, boolean namesakes, Untested.Cause cause)
            throws IOException {
        add(
                "q",
                Optional.of(loggedMs),
                new Way(INDEX, replayMs, replayMs),
                3,
                new Way(BITMAP, replayMs / 3, replayMs / 3));
        context = new QueryContext(rowSecurity, namesakes, false, "advisor");
        ProveResult result = prove();
        assertThat(result.outcome()).isEqualTo(Outcome.NOT_TESTED);
        assertThat(result.queries()).hasSize(1);
        assertThat(effects(result)).containsExactly("q not-tested");
        assertThat(causes(result)).containsExactly(cause);
        assertThat(changes(result)).isEmpty();
    }

    @Test
    void cachedRepeatsCannotAccountForALoggedWait() throws IOException {
        add("product", Optional.of(1000.0), new Way(INDEX, 1000, 4), 2, new Way(BITMAP, 300, 4));
        firstReads = 0;
        ProveResult result = prove();
        assertThat(effects(result)).containsExactly("product not-tested");
        assertThat(causes(result)).containsExactly(Untested.Cause.CACHED);
    }

    @Test
    void cachedRepeatsDoNotProveALowerPageCostForAQueryThatWaitsForTheDisk() throws IOException {
        pageCost = "4";
        firstReads = 0;
        add("product", Optional.empty(), new Way(INDEX, 1000, 2), 2, new Way(BITMAP, 300, 4));
        ProveResult waiting = prove();
        assertThat(waiting.outcome()).isEqualTo(Outcome.UNPROVED);
        assertThat(text(waiting)).contains("only its cached repeats").doesNotContain("SET LOCAL");
        add("product", Optional.empty(), new Way(INDEX, 2, 2), 2, new Way(BITMAP, 4, 4));
        assertThat(changes(prove())).containsExactly("random_page_cost=1.5");
    }

    @Test
    void aQueryThatLosesToTheRestGetsSettingsOfItsOwn() throws IOException {
        add("product", Optional.of(1000.0), new Way(INDEX, 1000, 4), 2, new Way(BITMAP, 100, 4));
        add("lookup", Optional.of(5.0), new Way(INDEX, 5, 5), 2, new Way(BITMAP, 15, 15));
        ProveResult result = prove();
        assertThat(effects(result)).containsExactly("product faster", "lookup slower");
        assertThat(text(result)).contains("Slower: lookup cold", "SET LOCAL random_page_cost = '1.1';");
    }

    @Test
    void namesAsSlowerOnlyWhatNoPinSpares() throws IOException {
        canPin = true;
        add("product", Optional.of(1000.0), new Way(INDEX, 1000, 4), 2, new Way(BITMAP, 100, 8));
        add("lookup", Optional.of(5.0), new Way(INDEX, 5, 5), 2, new Way(BITMAP, 15, 15));
        assertThat(text(prove()))
                .containsPattern(
                        "Faster: product\\. Slower: product warm, [^;]*? slower\\. Slower unless pinned to the present plan: lookup\\.");
    }

    @Test
    void findsWhatWorkersAndConcurrencyGainOnlyTogether() throws IOException {
        isCopyOf18 = true;
        canPin = true;
        time = Duration.ofMinutes(5);
        for (int query = 0; query < 6; query++) {
            add("computing" + query, Optional.empty(), new Way(BITMAP, 5.2, 5), 100, new Way(BITMAP, 5.2, 5));
        }
        add("product", Optional.empty(), new Way(INDEX, 3000, 4), 2, new Way(BITMAP, 600, 4));
        assertThat(changes(prove())).contains("io_workers=16", "effective_io_concurrency=64");
    }

    @Test
    void triesPageCostsInTheServersUnits() throws IOException {
        addApplication();
        seqPageCost = "0.5";
        ProveResult result = prove();
        assertThat(result.planStudy().slowdowns().getFirst().randomPageCost()).isEqualTo(0.55);
        assertThat(result.planStudy().slowdowns().getLast().randomPageCost()).isEqualTo(25);
        assertThat(result.candidate("rule-of-thumb").orElseThrow().settings())
                .containsEntry("random_page_cost", "0.55");
    }

    @Test
    void hasAResultWhereverItIsStopped() throws IOException {
        addApplication();
        prove();
        int allRuns = ran.size();
        for (stopAfterRuns = 0; stopAfterRuns < allRuns; stopAfterRuns++) {
            ProveResult result = prove();
            assertThat(result.complete()).isFalse();
            assertThat(effects(result)).hasSize(4);
            assertThat(text(result)).contains("Interrupted.");
        }
    }

    @Test
    void seldomClaimsADifferenceWhereThereIsNoneAndFindsATrueOne() throws IOException {
        noise = 0.15;
        drift = 0.15;
        for (int query = 0; query < 6; query++) {
            add("q" + query, Optional.empty(), new Way(INDEX, 20, 20), 1.4 + query, new Way(BITMAP, 20, 20));
        }
        int claims = 0;
        for (int run = 0; run < 20; run++) {
            claims += prove().candidates().stream()
                            .flatMap(candidate -> Stream.concat(
                                    Stream.of(candidate.overall(), candidate.cold(), candidate.warm()),
                                    candidate.queries().stream()
                                            .flatMap(query -> Stream.of(query.overall(), query.cold(), query.warm()))))
                            .flatMap(Optional::stream)
                            .anyMatch(Ratio::differs)
                    ? 1
                    : 0;
        }
        assertThat(claims).isLessThanOrEqualTo(1);
        add("q0", Optional.empty(), new Way(INDEX, 40, 40), 1.4, new Way(BITMAP, 20, 20));
        for (int run = 0; run < 5; run++) {
            ChangeRequest.Item doubled =
                    prove().changeRequest().orElseThrow().queries().getFirst();
            assertThat(doubled.effect()).isEqualTo(ChangeRequest.Effect.FASTER);
            assertThat(doubled.ratio().orElseThrow().ratio()).isCloseTo(0.5, within(0.15));
        }
    }

    private void addApplication() {
        add("join", Optional.of(3000.0), new Way(INDEX, 3000, 11), 100, new Way(INDEX, 3000, 11));
        add("export", Optional.of(2500.0), new Way(INDEX, 2500, 8), 100, new Way(INDEX, 2500, 8));
        add("product", Optional.of(1100.0), new Way(INDEX, 1100, 3.7), 1.5, new Way(BITMAP, 280, 4.3));
        add("events", Optional.of(220.0), new Way(INDEX, 220, 2.2), 3, new Way(BITMAP, 70, 2.6));
    }

    private void add(String name, Optional<Double> loggedMs, Way below, double from, Way above) {
        QueryUse use = new QueryUse(
                List.of(new Call("SELECT $1", List.of(Optional.of("1")))),
                true,
                10,
                loggedMs.map(ms -> 10 * ms),
                loggedMs.isPresent() ? QueryUse.Source.LOG : QueryUse.Source.FILE);
        known.put(name, new Known(Query.ofUser(name, "SELECT $1", use), below, from, above));
    }

    private static List<String> effects(ProveResult result) {
        return result.changeRequest().orElseThrow().queries().stream()
                .map(item -> item.name() + " " + item.effect())
                .toList();
    }

    private static List<Untested.Cause> causes(ProveResult result) {
        return result.changeRequest().orElseThrow().queries().stream()
                .flatMap(item -> item.untested().stream())
                .map(Untested::cause)
                .toList();
    }

    private ProveResult prove() throws IOException {
        ran.clear();
        ServerFacts facts = ServerFacts.of(isCopyOf18 ? 18 : 17)
                .origin(ServerFacts.Origin.SERVER)
                .addSettings("random_page_cost", new InForce(pageCost, "a:1"))
                .addSettings("effective_io_concurrency", new InForce(isCopyOf18 ? "16" : "200", "a:2"))
                .addSettings("seq_page_cost", new InForce(seqPageCost, "a:3"))
                .build();
        Server server = new Server();
        UsersProof proof = new UsersProof(
                new Starting(
                        facts,
                        tunesPageCost.map(_ -> Profiles.disk(800, 16, 16)),
                        tunesPageCost.stream()
                                .map(value -> facts.advise(Setting.RANDOM_PAGE_COST, value, "Because."))
                                .toList()),
                Optional.empty(),
                known.values().stream().map(Known::query).toList(),
                server,
                clock.runner(server, time, () -> ran.size() >= stopAfterRuns));
        proof.run();
        return clock.finish(proof.result(true), proof.score(), Optional.of("db1"));
    }
}

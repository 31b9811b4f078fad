package pgahead.watch;

import static org.assertj.core.api.Assertions.assertThat;
import static pgahead.watch.SimulatedLoad.USUAL;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import pgahead.output.BeforeAfterParts;
import pgahead.output.Part;
import pgahead.output.text.Text;
import pgahead.testkit.Tries;
import pgahead.watch.BeforeAfter.Doubt;
import pgahead.watch.BeforeAfter.Effect;
import pgahead.watch.BeforeAfter.Verdict;

class BeforeAfterTest {
    private static final int TRIALS = Tries.of(60);

    private final Random random = new Random(1);

    /** A busy process beside four clients on two cores slows them by 1.25, and by 2 if it gets a core to itself. */
    @ParameterizedTest
    @CsvSource({
        "1, 1, true",
        "1.25, 1.25, true",
        "1, 1.25, true",
        "1.5, 1, true",
        "1, 2, true",
        "2, 1, true",
        "1, 1, false",
        "1.25, 1.25, false",
        "1, 1.25, false",
        "1.5, 1, false"
    })
    void withNothingChangedAtMostOneInTwentyClaimsADifference(double first, double second, boolean onHost) {
        List<Verdict> verdicts = IntStream.range(0, TRIALS)
                .mapToObj(_ -> compare(
                                load -> load.slowdown(first).onHost(onHost),
                                load -> load.slowdown(second).onHost(onHost))
                        .verdict())
                .toList();

        assertThat(verdicts).filteredOn(Verdict.NO_DIFFERENCE::equals).hasSizeGreaterThanOrEqualTo(TRIALS * 19 / 20);
    }

    /** Each query in turn gets twice as fast or twice as slow, with or without its blocks. */
    @ParameterizedTest
    @CsvSource({
        "1, 1, true, true",
        "1.25, 1.25, true, true",
        "1, 1.25, true, true",
        "1.5, 1, true, true",
        "1, 1, false, true",
        "1.25, 1.25, false, true",
        "1, 1.25, false, true",
        "1, 1, true, false",
        "1, 1.25, true, false",
        "1, 1, false, false",
        "1.25, 1.25, false, false"
    })
    void aFactorOfTwoIsFoundInEighteenOfTwenty(double first, double second, boolean withWork, boolean onHost) {
        int found = 0;
        for (int trial = 0; trial < TRIALS; trial++) {
            int query = trial / 2 % SimulatedLoad.QUERIES;
            double factor = trial % 2 == 0 ? 2 : 0.5;
            BeforeAfter compared = compare(
                    load -> load.slowdown(first).onHost(onHost),
                    load -> load.slowdown(second)
                            .onHost(onHost)
                            .changed(query)
                            .timeFactor(factor)
                            .workFactor(withWork ? factor : 1));
            found += (int) compared.changes().stream()
                    .filter(change -> change.query().queryId().equals(Optional.of("" + query))
                            && change.effect() == (factor > 1 ? Effect.SLOWER : Effect.FASTER))
                    .count();
        }

        assertThat(found).isGreaterThanOrEqualTo(TRIALS * 18 / 20);
    }

    @Test
    void aGainOfAllQueriesIsNotTakenForDrift() {
        assertThat(IntStream.range(0, TRIALS)
                        .mapToObj(_ -> compare(
                                        load -> load, load -> load.changed(-1).timeFactor(0.5))
                                .verdict()))
                .filteredOn(Verdict.FASTER::equals)
                .hasSizeGreaterThanOrEqualTo(TRIALS * 18 / 20);
    }

    @Test
    void nothingIsClaimedIfTheClientsOrTheCacheDiffered() {
        BeforeAfter fewer = compare(load -> load, load -> load.clients(1).timeFactor(0.2));
        assertThat(fewer.doubts()).containsExactly(Doubt.FEWER_CLIENTS);
        assertThat(fewer.changes()).isNotEmpty().allMatch(change -> change.effect() == Effect.NONE_SHOWN);
        assertThat(compare(load -> load.diskShare(0.9), load -> load.diskShare(0.2))
                        .doubts())
                .containsExactly(Doubt.OTHER_CACHE);
    }

    @Test
    void aQueryThatTheSamplesMissedBeforeIsStillCompared() {
        WatchResult before = USUAL.watch(random);
        WatchResult unseen = WatchResultBuilder.builder(before)
                .queries(before.queries().stream()
                        .filter(query -> !query.queryId().equals(Optional.of("0")))
                        .toList())
                .build();

        assertThat(BeforeAfter.of(unseen, watch(load -> load.timeFactor(50)), 1).verdict())
                .isEqualTo(Verdict.SLOWER);
    }

    @ParameterizedTest
    @CsvSource({
        "4, 0.2, '1 of 6 queries got clearly faster, and none clearly slower', ✓, Keep the change",
        "4, 5, 'none of 6 queries got clearly faster, and 1 clearly slower', ✗, Take the change back",
        "4, 1, no query's time changed, '', Do not count on a gain",
        "1, 0.2, the load differed too much, '', Watch again"
    })
    void theHeadlineTheMarksAndTheNextStepAgree(
            int clients, double factor, String headline, String marks, String next) {
        WatchResult after = WatchResultBuilder.builder(
                        watch(load -> load.clients(clients).timeFactor(factor)))
                .settings(Map.of("random_page_cost", "1.1"))
                .build();
        BeforeAfterParts parts = new BeforeAfterParts("before", USUAL.watch(random), "after", after, 1);

        assertThat(Text.of(parts.all(), false)).startsWith("From before to after, " + headline);
        assertThat(parts.all().getLast())
                .isInstanceOfSatisfying(
                        Part.Table.class,
                        table -> assertThat(table.rows().stream()
                                        .map(row -> row.getLast().tone().mark.strip())
                                        .reduce("", String::concat))
                                .isEqualTo(marks));
        assertThat(parts.nextStep()).startsWith(next);
    }

    private BeforeAfter compare(UnaryOperator<SimulatedLoadBuilder> first, UnaryOperator<SimulatedLoadBuilder> second) {
        return BeforeAfter.of(watch(first), watch(second), 1);
    }

    private WatchResult watch(UnaryOperator<SimulatedLoadBuilder> change) {
        return change.apply(SimulatedLoadBuilder.builder(USUAL)).build().watch(random);
    }
}

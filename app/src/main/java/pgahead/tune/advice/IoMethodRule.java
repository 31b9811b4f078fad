package pgahead.tune.advice;

import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import pgahead.postgres.settings.Setting;
import pgahead.tune.profile.Scan;

/**
 * {@code io_method}. A change needs a restart, and the scans only imitate PostgreSQL's processes. So another method has to be
 * clearly faster than the present one under the best workers and concurrency, which need no restart, and slower at nothing.
 */
final class IoMethodRule {
    /** A loss up to this is within what the imitation gets wrong. */
    private static final double TOLERATED_LOSS = 1.1;

    private static final List<Scan.Pattern> UNCACHED =
            List.of(Scan.Pattern.SPARSE, Scan.Pattern.DENSE, Scan.Pattern.FULL);

    private IoMethodRule() {}

    static Outcome decide(Evidence evidence) {
        Optional<Scan.Method> rival = Stream.of(Scan.Method.values())
                .filter(method -> method != evidence.currentMethod())
                .filter(method ->
                        method != Scan.Method.IO_URING || evidence.server().ioUringProved())
                .filter(method -> gain(evidence, method).isPresent())
                .max(Comparator.comparing((Scan.Method method) -> wins(evidence, method))
                        .thenComparingDouble(
                                method -> gain(evidence, method).orElseThrow().ratio()));
        if (rival.isEmpty()) {
            return new Outcome.NotMeasured("The methods are compared only on a scratch file, with no cap on the load.");
        }
        Scan.Method method = rival.get();
        String comparison = "with " + method + ", uncached scans are "
                + Wording.speedup(gain(evidence, method).orElseThrow().ratio());
        return wins(evidence, method)
                ? new Outcome.Change(
                        method.toString(),
                        "Against the best that " + evidence.currentMethod() + " can do, " + comparison + ".",
                        "It needs a restart. The scans imitate PostgreSQL's, so confirm the gain with pgahead prove first.")
                : new Outcome.Keep("No other method is clearly worth a restart: " + comparison + " on the whole.");
    }

    /** Whether it is worth finding out if the server would start with io_uring. */
    static boolean ioUringWins(Evidence evidence) {
        return Setting.IO_METHOD.existsIn(evidence.version())
                && evidence.currentMethod() != Scan.Method.IO_URING
                && wins(evidence, Scan.Method.IO_URING);
    }

    private static boolean wins(Evidence evidence, Scan.Method method) {
        return !evidence.noise().isHigh()
                && !evidence.cache().isAllCached()
                && gain(evidence, method)
                        .filter(all -> all.isCertain(Setting.LEAST_GAIN_FOR_RESTART, evidence.noise()))
                        .isPresent()
                && Stream.of(Scan.Pattern.values())
                        .flatMap(pattern -> gain(evidence, method, pattern).stream())
                        .allMatch(one -> one.ratio() * TOLERATED_LOSS >= 1);
    }

    private static Optional<Speedup> gain(Evidence evidence, Scan.Method method) {
        return Optional.of(UNCACHED.stream()
                        .flatMap(pattern -> gain(evidence, method, pattern).stream())
                        .toList())
                .filter(parts -> parts.size() == UNCACHED.size())
                .map(Speedup::mean);
    }

    private static Optional<Speedup> gain(Evidence evidence, Scan.Method method, Scan.Pattern pattern) {
        ScanTable scans = evidence.scans().withDefaultCombining();
        return scans.of(method, pattern)
                .best()
                .flatMap(other ->
                        scans.of(evidence.currentMethod(), pattern).best().map(other::speedupOver));
    }
}

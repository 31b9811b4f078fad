package pgahead.watch;

import java.util.Optional;
import pgahead.util.Units;

/**
 * What {@code pg_stat_statements} counted of one statement over some slices of time. Calls that follow one another share the host's state,
 * so their number overstates how well their mean is known. How the mean moves from slice to slice shows that, and three sums over the
 * slices are enough to tell it.
 */
record StatementCounts(
        Totals totals, long slices, double sumOfMsSquared, double sumOfMsByCalls, double sumOfCallsSquared) {
    /** {@code squaredMs} is the sum of each call's square. */
    record Totals(double calls, double ms, double squaredMs, double blocksRead, double blocksUsed) {
        static final Totals NONE = new Totals(0, 0, 0, 0, 0);

        /** Empty if it did not run, or the counts were reset meanwhile. */
        Optional<Totals> since(Totals earlier) {
            return Optional.of(plus(earlier, -1))
                    .filter(growth -> growth.calls > 0 && growth.ms >= 0 && growth.blocksUsed >= 0);
        }

        private Totals plus(Totals other, int sign) {
            return new Totals(
                    calls + sign * other.calls,
                    ms + sign * other.ms,
                    squaredMs + sign * other.squaredMs,
                    blocksRead + sign * other.blocksRead,
                    blocksUsed + sign * other.blocksUsed);
        }
    }

    static StatementCounts ofSlice(Totals slice) {
        return new StatementCounts(slice, 1, slice.ms * slice.ms, slice.ms * slice.calls, slice.calls * slice.calls);
    }

    StatementCounts plus(StatementCounts more) {
        return new StatementCounts(
                totals.plus(more.totals, 1),
                slices + more.slices,
                sumOfMsSquared + more.sumOfMsSquared,
                sumOfMsByCalls + more.sumOfMsByCalls,
                sumOfCallsSquared + more.sumOfCallsSquared);
    }

    double blocksReadPerCall() {
        return totals.blocksRead / totals.calls;
    }

    WatchResult.Runs runs(String queryId, String database) {
        double meanMs = Math.max(totals.ms / totals.calls, 1e-3);
        return WatchResultRunsBuilder.builder()
                .queryId(Optional.of(queryId))
                .database(Optional.of(database))
                .calls(Math.round(totals.calls))
                .meanMs(Units.significant(meanMs))
                .spread(Units.significant(
                        Math.sqrt(Math.max(0, totals.squaredMs / totals.calls - meanMs * meanMs)) / meanMs))
                .blocksReadPerCall(Optional.of(Units.significant(blocksReadPerCall())))
                .blocksUsedPerCall(Optional.of(Units.significant(totals.blocksUsed / totals.calls)))
                .slices(
                        slices < 2
                                ? Optional.empty()
                                : Optional.of(new WatchResult.Slices(slices, sliceSpread(meanMs))))
                .build();
    }

    /** By how far each slice's time is from what its calls would have taken at the mean. */
    private double sliceSpread(double meanMs) {
        double squaredResiduals = sumOfMsSquared - 2 * meanMs * sumOfMsByCalls + meanMs * meanMs * sumOfCallsSquared;
        double sliceMs = meanMs * totals.calls / (double) slices;
        return Units.significant(Math.sqrt(Math.max(0, squaredResiduals) / (double) (slices - 1)) / sliceMs);
    }
}

package pgahead.sweep;

import static pgahead.common.Units.significant;

import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import pgahead.common.Samples;
import pgahead.stream.StreamStatistics;
import pgahead.stream.policy.Merging;

/**
 * The runs of one setup on one workload. Counts are those of the median run. For the adaptive policy, depth, combine
 * and gap are what it chose: its greatest depth, and its merging at the end.
 *
 * @param relative the median time over that of no prefetch
 */
public record Cell(
        Pattern pattern,
        double fraction,
        String method,
        PolicyKind policy,
        Variant variant,
        int depth,
        int combine,
        int gap,
        int workers,
        int batch,
        long blocks,
        long requests,
        double medianMs,
        double spread,
        double relative,
        int runs,
        boolean verified,
        String methodUsed,
        long extentBlocks,
        long bytes,
        long wastedBytes,
        long stalls,
        double meanDepth,
        double meanDistance,
        double queueWaitUs,
        double workerBusyShare) {

    static Cell of(Workload workload, Setup setup, List<Run> runs, List<Run> noPrefetch) {
        Run middle = runs.stream()
                .sorted(Comparator.comparingDouble(Run::millis))
                .toList()
                .get(runs.size() / 2);
        StreamStatistics counts = middle.statistics();
        Samples millis = millis(runs);
        Merging merging = middle.chosen().orElse(new Merging(setup.combine(), setup.gap()));
        return new Cell(
                workload.pattern(),
                significant(workload.fraction()),
                setup.method().name().toLowerCase(Locale.ROOT),
                setup.policy(),
                setup.variant(),
                middle.chosen().isPresent() ? counts.maxDepth() : setup.depth(),
                merging.combineBlocks(),
                merging.gapBlocks(),
                setup.workers(),
                setup.batch(),
                counts.blocks(),
                counts.requests(),
                significant(millis.median()),
                significant(millis.spread()),
                significant(millis.median() / millis(noPrefetch).median()),
                runs.size(),
                runs.stream().allMatch(Run::verified),
                counts.method().name().toLowerCase(Locale.ROOT),
                workload.extentBlocks(),
                counts.bytes(),
                counts.wastedBytes(),
                counts.stalls(),
                significant(counts.meanDepth()),
                significant(counts.meanDistance()),
                significant(counts.meanQueueWait().toNanos() / 1e3),
                significant(counts.workerBusyShare()));
    }

    private static Samples millis(List<Run> runs) {
        return Samples.of(runs.stream().map(Run::millis).toList());
    }
}

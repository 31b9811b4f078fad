package pgahead.experiment.sweep;

import static pgahead.util.Units.significant;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import pgahead.measure.BlockPattern;
import pgahead.measure.Samples;
import pgahead.stream.StreamStatistics;
import pgahead.stream.policy.Merging;
import pgahead.util.Checks;

/**
 * The runs of one setup on one workload. Counts are those of the median run. For the adaptive policy, depth, combine
 * and gap are what it chose: its greatest depth, and its merging at the end.
 *
 * @param relative the median time over that of no prefetch
 */
@RecordBuilder
public record Cell(
        @JsonProperty("pattern") BlockPattern pattern,
        @JsonProperty("fraction") double fraction,
        @JsonProperty("method") String method,
        @JsonProperty("policy") PolicyKind policy,
        @JsonProperty("variant") Variant variant,
        @JsonProperty("depth") int depth,
        @JsonProperty("combine") int combine,
        @JsonProperty("gap") int gap,
        @JsonProperty("workers") int workers,
        @JsonProperty("batch") int batch,
        @JsonProperty("blocks") long blocks,
        @JsonProperty("requests") long requests,
        @JsonProperty("median_ms") double medianMs,
        @JsonProperty("spread") double spread,
        @JsonProperty("relative") double relative,
        @JsonProperty("runs") int runs,
        @JsonProperty("verified") boolean verified,
        @JsonProperty("method_used") String methodUsed,
        @JsonProperty("extent_blocks") long extentBlocks,
        @JsonProperty("bytes") long bytes,
        @JsonProperty("wasted_bytes") long wastedBytes,
        @JsonProperty("stalls") long stalls,
        @JsonProperty("mean_depth") double meanDepth,
        @JsonProperty("mean_distance") double meanDistance,
        @JsonProperty("queue_wait_us") double queueWaitUs,
        @JsonProperty("worker_busy_share") double workerBusyShare) {
    public Cell {
        Checks.spread("fraction", fraction);
        Checks.figure("median_ms", medianMs);
        Checks.spread("spread", spread);
        Checks.spread("relative", relative);
    }

    static Cell of(Workload workload, Setup setup, List<Run> runs) {
        Run middle = runs.stream()
                .sorted(Comparator.comparingDouble(Run::millis))
                .toList()
                .get(runs.size() / 2);
        StreamStatistics counts = middle.statistics();
        Samples millis = Samples.of(runs, Run::millis);
        Merging merging = middle.chosen().orElse(new Merging(setup.combine(), setup.gap()));
        return CellBuilder.builder()
                .pattern(workload.pattern())
                .fraction(significant(workload.fraction()))
                .method(setup.method().name().toLowerCase(Locale.ROOT))
                .policy(setup.policy())
                .variant(setup.variant())
                .depth(middle.chosen().isPresent() ? counts.maxDepth() : setup.depth())
                .combine(merging.combineBlocks())
                .gap(merging.gapBlocks())
                .workers(setup.workers())
                .batch(setup.batch())
                .blocks(counts.blocks())
                .requests(counts.requests())
                .medianMs(significant(millis.median()))
                .spread(significant(millis.spread()))
                .runs(runs.size())
                .verified(runs.stream().allMatch(Run::verified))
                .methodUsed(counts.method().name().toLowerCase(Locale.ROOT))
                .extentBlocks(workload.extentBlocks())
                .bytes(counts.bytes())
                .wastedBytes(counts.wastedBytes())
                .stalls(counts.stalls())
                .meanDepth(significant(counts.meanDepth()))
                .meanDistance(significant(counts.meanDistance()))
                .queueWaitUs(significant(counts.meanQueueWait().toNanos() / 1e3))
                .workerBusyShare(significant(counts.workerBusyShare()))
                .build();
    }

    Cell relativeTo(Cell noPrefetch) {
        return CellBuilder.builder(this)
                .relative(significant(medianMs / noPrefetch.medianMs))
                .build();
    }
}

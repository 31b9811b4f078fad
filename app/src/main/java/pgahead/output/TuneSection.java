package pgahead.output;

import static pgahead.util.Units.format;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import pgahead.postgres.settings.Advice;
import pgahead.tune.ServerReport;
import pgahead.tune.TuneResult;
import pgahead.tune.advice.CostRatio;
import pgahead.tune.profile.Conditions;
import pgahead.tune.profile.DepthPoint;
import pgahead.tune.profile.StorageProfile;
import pgahead.tune.profile.TablespaceDisk;
import pgahead.tune.profile.Throughput;
import pgahead.util.Units;

public record TuneSection(TuneResult result) implements ReportSection {
    @Override
    public Optional<Integer> pgVersion() {
        return Optional.of(result.pgVersion());
    }

    @Override
    public List<Advice> advice() {
        return result.advice();
    }

    @Override
    public List<Part> verdict() {
        if (result.outcome() == Advice.Kind.NOT_MEASURED) {
            return List.of(
                    new Part.Verdict(
                            "Not measured: there is no advice, because this measurement cannot be trusted. The notes below say why."));
        }
        List<Part> parts = new ArrayList<>(List.of(new Part.Verdict(TuneParts.headline(result))));
        result.cautions().forEach(caution -> parts.add(new Part.Paragraph(caution)));
        parts.add(new Part.Paragraph(TuneParts.basis(result)));
        parts.addAll(AdviceParts.changes(result.advice(), result.machine()));
        return parts;
    }

    @Override
    public List<Part> toPaste() {
        return AdviceParts.toPaste(Snippets.of(result));
    }

    @Override
    public String nextStep() {
        return TuneParts.nextStep(result);
    }

    @Override
    public boolean isTrusted() {
        return result.storage().trusted();
    }

    @Override
    public List<Part> evidence() {
        List<Part> parts = new ArrayList<>(AdviceParts.leftAlone(result.advice()));
        result.inForce()
                .flatMap(ServerReport::planChanges)
                .ifPresent(plans -> parts.addAll(TuneParts.planChanges(plans)));
        parts.add(TuneParts.disk(TuneParts.measured(result), result.storage()));
        parts.addAll(curves());
        parts.addAll(throughput());
        for (TablespaceDisk disk : result.tablespaces()) {
            parts.add(TuneParts.disk(
                    "Tablespace " + String.join(", ", disk.names()) + ", on "
                            + disk.machine().device().orElse(disk.machine().fileSystem()) + ":",
                    disk.storage()));
            parts.addAll(depthCharts(disk.storage()));
        }
        parts.addAll(Part.Note.all(result.notes()));
        return parts;
    }

    @Override
    public List<Chart> curves() {
        List<Chart> charts = new ArrayList<>(depthCharts(result.storage()));
        charts.add(
                new Chart(
                        "What a random page costs, by how much is cached",
                        Chart.Axis.linear("Pages found in the cache, %"),
                        Chart.Axis.linear("Cost, in sequential pages"),
                        List.of(Chart.Series.line(
                                "A random page",
                                result.costByCacheHit(),
                                row -> Units.significant(100 * row.cacheHit()),
                                CostRatio::ratio)),
                        result.cacheHit().stream()
                                .map(share -> new Chart.Mark(100 * share, "the share that the advice is for"))
                                .toList(),
                        "This is not the value for random_page_cost, which must also suit cached queries, and scans that read ahead."));
        return charts;
    }

    /** Of the disk only: a cached page times the processor, and a peak that is a lower bound says how it was measured. */
    @Override
    public List<Figure> figures() {
        StorageProfile storage = result.storage();
        int rounds = storage.conditions().rounds();
        List<Figure> figures = new ArrayList<>(List.of(
                new Figure("Random page, µs", storage.randomReadUs(), storage.randomReadSpread(), rounds, false),
                new Figure(
                        "Sequential page, µs",
                        storage.sequentialReadUs(),
                        storage.sequentialReadSpread(),
                        rounds,
                        false)));
        if (!storage.lowerBound()) {
            double iopsSpread = Collections.max(storage.depthCurve(), Comparator.comparingDouble(DepthPoint::iops))
                    .spread();
            double throughputSpread = storage.byRequestSize().stream()
                    .max(Comparator.comparingDouble(Throughput::mbPerS))
                    .map(Throughput::spread)
                    .orElse(storage.sequentialReadSpread());
            figures.add(new Figure("Peak IOPS", storage.peakIops(), iopsSpread, rounds, true));
            figures.add(new Figure("Peak MB/s", storage.peakMbPerS(), throughputSpread, rounds, true));
        }
        return figures;
    }

    @Override
    public String method() {
        Conditions conditions = result.storage().conditions();
        return format(
                "Figures are medians of %d rounds in %.0f s, on %s of %s. Random pages are read %s, and sequential ones through the page cache."
                        + " In the trials of uncached pages, at most %s of the pages were found cached, and at least %s of the bytes came from the device.",
                conditions.rounds(),
                conditions.seconds(),
                Units.size(conditions.fileBytes()),
                conditions
                        .via()
                        .map(via -> via.equals(Conditions.VIA_SQL) ? "a table, through SQL" : "the server's own files")
                        .orElse("a scratch file"),
                conditions.direct() ? "with O_DIRECT" : "through the page cache",
                Units.percent(conditions.residentBefore()),
                Units.percent(conditions.reachedDevice()));
    }

    static List<Chart> depthCharts(StorageProfile storage) {
        List<DepthPoint> curve = storage.depthCurve();
        List<Chart.Mark> busy = List.of(new Chart.Mark(
                storage.saturatingDepth(), "the fewest reads at once that reach 90% of the disk's peak"));
        return List.of(
                Chart.overSteps(
                        "IOPS by the number of reads at once",
                        "Reads at once",
                        Chart.Axis.linear("Reads a second (IOPS)"),
                        List.of(Chart.Series.line("Random reads of 8 kB", curve, DepthPoint::depth, DepthPoint::iops)),
                        busy,
                        "A scan that reads one page at a time gets only the leftmost figure."),
                Chart.overSteps(
                        "Latency by the number of reads at once",
                        "Reads at once",
                        Chart.Axis.log("Time for a read, µs"),
                        List.of(
                                Chart.Series.line("Median", curve, DepthPoint::depth, DepthPoint::p50Us),
                                Chart.Series.line("95th percentile", curve, DepthPoint::depth, DepthPoint::p95Us),
                                Chart.Series.line("99th percentile", curve, DepthPoint::depth, DepthPoint::p99Us)),
                        busy,
                        "To the right of the dashed line, more reads at once only wait longer."));
    }

    private List<Chart> throughput() {
        StorageProfile storage = result.storage();
        List<Chart.Series> lines = Stream.of(
                        Chart.Series.line(
                                "By the length of a read", storage.byRequestSize(), Throughput::kb, Throughput::mbPerS),
                        Chart.Series.line(
                                "By read_ahead_kb", storage.byReadAhead(), Throughput::kb, Throughput::mbPerS))
                .filter(line -> !line.points().isEmpty())
                .toList();
        return lines.isEmpty()
                ? List.of()
                : List.of(
                        Chart.overSteps(
                                "What longer reads gain",
                                "Length, kB",
                                Chart.Axis.linear("Throughput, MB/s"),
                                lines,
                                List.of(),
                                "These are bare reads. A scan gets the longer of its own reads and the kernel's read-ahead, and also works on each page, so it may gain less."));
    }
}

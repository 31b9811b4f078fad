package pgahead.output;

import static pgahead.util.Units.format;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import pgahead.output.json.Provenance;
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
        if (!result.storage().trusted()) {
            return List.of(new Part.Verdict("No advice: these figures cannot be trusted. The notes say why."));
        }
        List<Part> parts =
                new ArrayList<>(List.of(new Part.Verdict(AdviceParts.headline(result.pgVersion(), result.advice()))));
        result.cautions().forEach(caution -> parts.add(new Part.Paragraph(caution)));
        parts.add(new Part.Paragraph(TuneParts.basis(result)));
        return parts;
    }

    @Override
    public List<Part> toPaste() {
        return AdviceParts.toPaste(Snippets.of(result));
    }

    @Override
    public List<Part> forTerminal() {
        List<Part> parts = new ArrayList<>(ReportSection.super.forTerminal());
        if (result.advice().stream().anyMatch(Advice::changes)) {
            parts.add(new Part.Note("Next", TuneParts.nextStep(result)));
        }
        return parts;
    }

    @Override
    public List<Part> evidence() {
        List<Part> parts = new ArrayList<>(AdviceParts.reasons(result.advice(), result.machine()));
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
        charts.add(new Chart(
                "Cost ratio by cache-hit ratio",
                Chart.Axis.linear("Cache hits, %"),
                Chart.Axis.linear("Random over sequential"),
                List.of(Chart.Series.line(
                        "Ratio",
                        result.costByCacheHit(),
                        row -> Units.significant(100 * row.cacheHit()),
                        CostRatio::ratio)),
                result.cacheHit().stream()
                        .map(share -> new Chart.Mark(100 * share, "advised for"))
                        .toList(),
                "Not itself the setting: random_page_cost must also suit warm queries, and scans that read ahead."));
        return charts;
    }

    @Override
    public List<Figure> figures() {
        StorageProfile storage = result.storage();
        List<Figure> figures = new ArrayList<>(List.of(
                new Figure("Random page, µs", storage.randomReadUs(), storage.randomReadSpread(), false),
                new Figure("Sequential page, µs", storage.sequentialReadUs(), storage.sequentialReadSpread(), false),
                new Figure("Cached page, µs", storage.cachedReadUs(), storage.cachedReadSpread(), false),
                new Figure(
                        "Peak IOPS",
                        storage.peakIops(),
                        Collections.max(storage.depthCurve(), Comparator.comparingDouble(DepthPoint::iops))
                                .spread(),
                        true)));
        figures.add(new Figure(
                "Peak MB/s",
                storage.peakMbPerS(),
                storage.byRequestSize().stream()
                        .max(Comparator.comparingDouble(Throughput::mbPerS))
                        .map(Throughput::spread)
                        .orElse(storage.sequentialReadSpread()),
                true));
        return figures;
    }

    @Override
    public String method() {
        Conditions conditions = result.storage().conditions();
        return format(
                "Medians of %d rounds in %.0f s, on %s of %s. Random pages are read %s, and sequential ones through the page cache."
                        + " At most %s of a cold trial's blocks were cached, and %s of its bytes came from the device.",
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

    @Override
    public String likelyCommandLine() {
        return "pgahead tune "
                + (result.server().isPresent()
                        ? "-d CONN"
                        : Provenance.quoted(result.machine().directory()) + " --pg-version " + result.pgVersion());
    }

    static List<Chart> depthCharts(StorageProfile storage) {
        List<DepthPoint> curve = storage.depthCurve();
        List<Chart.Mark> knee = List.of(new Chart.Mark(storage.saturatingDepth(), "knee"));
        return List.of(
                Chart.overSteps(
                        "IOPS by depth",
                        "Reads in flight",
                        Chart.Axis.linear("IOPS"),
                        List.of(Chart.Series.line("IOPS", curve, DepthPoint::depth, DepthPoint::iops)),
                        knee,
                        "Random 8 kB reads. The knee is the least depth that reaches 90% of the peak."),
                Chart.overSteps(
                        "Latency by depth",
                        "Reads in flight",
                        Chart.Axis.log("µs"),
                        List.of(
                                Chart.Series.line("Median", curve, DepthPoint::depth, DepthPoint::p50Us),
                                Chart.Series.line("95th percentile", curve, DepthPoint::depth, DepthPoint::p95Us),
                                Chart.Series.line("99th percentile", curve, DepthPoint::depth, DepthPoint::p99Us)),
                        knee,
                        "Past the knee, more depth only adds waiting."));
    }

    private List<Chart> throughput() {
        StorageProfile storage = result.storage();
        List<Chart.Series> lines = Stream.of(
                        Chart.Series.line(
                                "By request size", storage.byRequestSize(), Throughput::kb, Throughput::mbPerS),
                        Chart.Series.line(
                                "By read-ahead window", storage.byReadAhead(), Throughput::kb, Throughput::mbPerS))
                .filter(line -> !line.points().isEmpty())
                .toList();
        return lines.isEmpty()
                ? List.of()
                : List.of(Chart.overSteps(
                        "Throughput", "kB", Chart.Axis.linear("MB/s"), lines, List.of(), "What longer reads gain."));
    }
}

package pgahead.output;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import pgahead.output.json.Provenance;
import pgahead.replay.inspect.WalSummary;
import pgahead.result.CommandResult;
import pgahead.util.Units;
import pgahead.warm.CacheStatus;

/** A result that is a sentence and a table. */
public record TableSection(
        CommandResult result,
        Optional<Integer> pgVersion,
        String answer,
        Part.Table table,
        String method,
        String likelyCommandLine)
        implements ReportSection {

    private static final int MAX_RELATIONS = 20;
    /** A browser cannot lay out a table of every relation of a large cluster, nor a person read it. */
    private static final int MAX_STATUS_ROWS = 1000;

    public static TableSection of(WalSummary summary) {
        return new TableSection(
                summary,
                Optional.of(summary.pgVersion()),
                summary.verdict(),
                Part.Table.of(extent(summary), rows(summary)),
                "Each record was decoded, and each block reference counted by what replay does with it.",
                "pgahead wal inspect PATH --start " + summary.startLsn() + " --end " + summary.endLsn());
    }

    public static TableSection of(CacheStatus status, boolean withCatalogs) {
        return new TableSection(
                status,
                Optional.empty(),
                "Of " + Units.size(status.total().bytes()) + " in tables and indexes, "
                        + status.total().cachedBytes().map(Units::size).orElse("an unknown share")
                        + " is in the page cache."
                        + status.snapshotCachedShare()
                                .map(share -> " " + snapshotShare(share))
                                .orElse(""),
                Part.Table.of("", rows(status, withCatalogs)),
                "The kernel was asked about every page, with mincore, which reads none. Shared buffers are not counted.",
                "pgahead warm status -D " + Provenance.quoted(status.machine().directory()));
    }

    @Override
    public List<Part> verdict() {
        return List.of(new Part.Verdict(answer));
    }

    /** The verdict follows a long table, where a terminal leaves it in view. Damaged WAL is reported on standard error. */
    @Override
    public List<Part> forTerminal() {
        return Stream.concat(
                        Stream.of(table),
                        (result instanceof WalSummary ? verdict() : Part.Note.all(result.warnings())).stream())
                .toList();
    }

    @Override
    public List<Part> evidence() {
        return List.of(table);
    }

    private static List<List<String>> rows(WalSummary summary) {
        List<List<String>> rows = new ArrayList<>();
        rows.add(List.of("Relation", "Blocks to read", "Blocks changed", "Reads", "Images", "Inits"));
        summary.relations().stream().limit(MAX_RELATIONS).map(TableSection::row).forEach(rows::add);
        if (summary.relations().size() > MAX_RELATIONS) {
            rows.add(List.of((summary.relations().size() - MAX_RELATIONS) + " more: see --json"));
        }
        rows.add(row(summary.total()));
        return rows;
    }

    private static String extent(WalSummary summary) {
        return Units.format(
                "PostgreSQL %d, timeline %d: %,d records from %s to %s (%s, %s of it images); %s.",
                summary.pgVersion(),
                summary.timeline(),
                summary.records(),
                summary.startLsn(),
                summary.endLsn(),
                Units.size(summary.bytes()),
                Units.percent((double) summary.imageBytes() / summary.bytes()),
                summary.ending());
    }

    private static List<String> row(WalSummary.Blocks blocks) {
        return Stream.concat(
                        Stream.of(blocks.name().orElse(blocks.relation())),
                        LongStream.of(
                                        blocks.blocksToRead(),
                                        blocks.blocks(),
                                        blocks.read(),
                                        blocks.image(),
                                        blocks.init())
                                .mapToObj(count -> Units.format("%,d", count)))
                .toList();
    }

    private static List<List<String>> rows(CacheStatus status, boolean withCatalogs) {
        Map<Boolean, List<CacheStatus.Row>> folded =
                status.relations().stream().collect(Collectors.partitioningBy(row -> row.system() && !withCatalogs));
        List<CacheStatus.Row> catalogs = folded.getOrDefault(true, List.of());
        List<List<String>> rows = new ArrayList<>(List.of(List.of("Relation", "Kind", "Size", "Cached", "Share")));
        List<CacheStatus.Row> listed = folded.getOrDefault(false, List.of());
        listed.stream().limit(MAX_STATUS_ROWS).forEach(row -> rows.add(cells(row)));
        if (listed.size() > MAX_STATUS_ROWS) {
            rows.add(cells(CacheStatus.Row.sum(
                    Units.format("%,d more: see --json", listed.size() - MAX_STATUS_ROWS),
                    listed.subList(MAX_STATUS_ROWS, listed.size()))));
        }
        if (!catalogs.isEmpty()) {
            rows.add(cells(CacheStatus.Row.sum(catalogs.size() + " system catalogs", catalogs)));
        }
        rows.add(cells(status.total()));
        return rows;
    }

    /** Rounded down, so that a share just short of a gate does not read as enough. */
    public static String snapshotShare(double share) {
        return "Of the snapshot, " + Units.exactPercent(Math.floor(1000 * share) / 1000) + " is cached.";
    }

    private static List<String> cells(CacheStatus.Row row) {
        return List.of(
                row.name(),
                row.kind(),
                Units.size(row.bytes()),
                row.cachedBytes().map(Units::size).orElse("unknown"),
                row.bytes() == 0 ? "-" : row.cachedShare().map(Units::percent).orElse("unknown"));
    }
}

package pgahead.output;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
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
        String explanation,
        String nextStep,
        String method)
        implements ReportSection {

    private static final int MAX_RELATIONS = 20;
    private static final double NEARLY_ALL = 0.99;
    /** A browser cannot lay out a table of every relation of a large cluster, nor a person read it. */
    private static final int MAX_STATUS_ROWS = 1000;

    public static TableSection of(WalSummary summary) {
        return new TableSection(
                summary,
                Optional.of(summary.pgVersion()),
                summary.verdict(),
                Part.Table.of(extent(summary), rows(summary)),
                explanation(summary),
                summary.prefetchHelps()
                        ? "Run pgahead wal follow -D PGDATA beside the standby, or before crash recovery starts."
                        : "If a standby lags all the same, pgahead watch -d CONN on it shows what replay waits for.",
                "Each record was decoded, and each block reference counted by what replay does with it.");
    }

    public static TableSection of(CacheStatus status, boolean withCatalogs) {
        return new TableSection(
                status,
                Optional.empty(),
                "Of " + Units.size(status.total().bytes()) + " in tables and indexes, "
                        + status.total().cachedBytes().map(Units::size).orElse("an unknown share")
                        + " is in the page cache."
                        + status.snapshotCachedShare()
                                .map(share -> " " + snapshotShare(share, status))
                                .orElse(""),
                Part.Table.of("", rows(status, withCatalogs)),
                "Shared buffers are not counted.",
                afterStatus(status),
                "The kernel was asked about every page, with mincore, which reads none. Shared buffers are not counted.");
    }

    @Override
    public List<Part> verdict() {
        return List.of(new Part.Verdict(answer));
    }

    /** Damaged WAL is reported on standard error. */
    @Override
    public List<Part> forTerminal() {
        List<Part> parts = new ArrayList<>(ReportSection.super.forTerminal());
        if (result instanceof WalSummary) {
            parts.removeAll(Part.Note.all(result.warnings()));
        }
        return parts;
    }

    @Override
    public List<Part> evidence() {
        return List.of(table, new Part.Paragraph(explanation));
    }

    public static String afterStatus(CacheStatus status) {
        return status.snapshotCachedShare()
                .map(
                        share -> share >= NEARLY_ALL
                                ? "Nothing more needs loading."
                                : status.snapshotMissingShare().orElse(0.0) > 1 - NEARLY_ALL
                                        ? "If this is a standby, let its replay catch up. Then save a new snapshot, and load that."
                                        : "pgahead warm load FILE -D PGDATA loads the rest of the snapshot, as far as memory allows.")
                .orElse(
                        "pgahead warm save FILE -D PGDATA records what is cached, so that pgahead warm load can bring it back after a reboot, or onto a standby.");
    }

    private static String explanation(WalSummary summary) {
        return "A block has to be read if its first change here comes with no full-page image, and does not make a new page. The last three columns count changes, of which a block can have many."
                + (summary.relations().stream()
                                .anyMatch(relation -> relation.name().isPresent())
                        ? ""
                        : " Relations are given as tablespace/database/file; add -d CONN to have them named.");
    }

    private static List<List<String>> rows(WalSummary summary) {
        List<List<String>> rows = new ArrayList<>();
        rows.add(List.of(
                "Relation", "Blocks to read", "Blocks changed", "Without an image", "With an image", "New pages"));
        summary.relations().stream().limit(MAX_RELATIONS).map(TableSection::row).forEach(rows::add);
        if (summary.relations().size() > MAX_RELATIONS) {
            rows.add(List.of((summary.relations().size() - MAX_RELATIONS) + " more: see --json"));
        }
        rows.add(row(summary.total()));
        return rows;
    }

    private static String extent(WalSummary summary) {
        return Units.format(
                "This WAL of PostgreSQL %d, on timeline %d, has %,d records from %s to %s. Of its %s, %s is full-page images. Reading ended where replay would: %s.",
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
        return Part.Table.row(
                blocks.name().orElse(blocks.relation()),
                LongStream.of(blocks.blocksToRead(), blocks.blocks(), blocks.read(), blocks.image(), blocks.init())
                        .mapToObj(count -> Units.format("%,d", count)));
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
    public static String snapshotShare(double share, CacheStatus status) {
        return "Of the snapshot, " + Units.exactPercent(Math.floor(1000 * share) / 1000) + " is cached."
                + status.snapshotMissingShare()
                        .filter(missing -> missing > 0)
                        .map(
                                missing -> " Another " + Units.exactPercent(Math.ceil(1000 * missing) / 1000)
                                        + " does not exist here: replay has not reached it, or it has been dropped, truncated or rewritten since.")
                        .orElse("");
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

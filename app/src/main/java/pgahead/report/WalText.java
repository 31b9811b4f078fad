package pgahead.report;

import static pgahead.common.Units.format;

import java.io.IOException;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import pgahead.cache.RelationFile;
import pgahead.common.Units;
import pgahead.standby.WalRange;
import pgahead.standby.WalSummary;
import pgahead.wal.BlockReference;
import pgahead.wal.Lsn;
import pgahead.wal.WalRecord;

/** What {@code wal inspect} prints. */
public final class WalText {
    private static final int MAX_RELATIONS = 20;

    private WalText() {}

    public static String render(WalSummary summary) {
        return Text.hanging("", extent(summary)) + "\n" + Text.table(rows(summary)) + "\n"
                + Text.hanging("", summary.verdict());
    }

    public static List<List<String>> rows(WalSummary summary) {
        List<List<String>> rows = new ArrayList<>();
        rows.add(List.of("Relation", "Blocks to read", "Blocks changed", "Reads", "Images", "Inits"));
        summary.relations().stream().limit(MAX_RELATIONS).map(WalText::row).forEach(rows::add);
        if (summary.relations().size() > MAX_RELATIONS) {
            rows.add(List.of((summary.relations().size() - MAX_RELATIONS) + " more: see --json"));
        }
        rows.add(row(summary.total()));
        return rows;
    }

    public static String extent(WalSummary summary) {
        return format(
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

    /** A line for each block reference. Returns whether there was any record. */
    public static boolean listBlocks(WalRange range, PrintWriter out) throws IOException {
        StringBuilder lines = new StringBuilder();
        boolean any = false;
        while (range.next()) {
            any = true;
            WalRecord record = range.reader().record();
            for (int index = 0; index < record.blockCount(); index++) {
                BlockReference block = record.block(index);
                lines.append(Lsn.format(record.lsn()))
                        .append('\t')
                        .append(block.tablespace())
                        .append('/')
                        .append(block.database())
                        .append('/')
                        .append(block.fileNumber())
                        .append('\t')
                        .append(RelationFile.forkName(block.fork()))
                        .append('\t')
                        .append(block.block())
                        .append('\t')
                        .append(
                                switch (block.replay()) {
                                    case READ -> "read\n";
                                    case IMAGE -> "image\n";
                                    case INIT -> "init\n";
                                    case NONE -> "none\n";
                                });
            }
            if (lines.length() > 64 * Units.KB) {
                out.append(lines);
                lines.setLength(0);
                if (out.checkError()) {
                    return true;
                }
            }
        }
        out.append(lines).flush();
        return any;
    }

    private static List<String> row(WalSummary.Blocks blocks) {
        return Stream.concat(
                        Stream.of(blocks.relation()),
                        LongStream.of(
                                        blocks.blocksToRead(),
                                        blocks.blocks(),
                                        blocks.read(),
                                        blocks.image(),
                                        blocks.init())
                                .mapToObj(count -> format("%,d", count)))
                .toList();
    }
}

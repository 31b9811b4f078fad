package pgahead.output.text;

import java.io.PrintWriter;
import java.util.Locale;
import java.util.function.Predicate;
import pgahead.postgres.datadir.RelationFile;
import pgahead.replay.inspect.RelationNames;
import pgahead.util.Printable;
import pgahead.util.Units;
import pgahead.wal.BlockReference;
import pgahead.wal.Lsn;
import pgahead.wal.WalRecord;

/** What {@code wal inspect --blocks} prints: a line for each block reference. */
public final class BlockList implements Predicate<WalRecord>, AutoCloseable {
    private final PrintWriter out;
    private final StringBuilder lines = new StringBuilder();

    private final RelationNames names;

    public BlockList(PrintWriter out, RelationNames names) {
        this.names = names;
        this.out = out;
    }

    @Override
    public boolean test(WalRecord record) {
        for (int index = 0; index < record.blockCount(); index++) {
            BlockReference block = record.block(index);
            String locator = block.tablespace() + "/" + block.database() + '/' + block.fileNumber();
            lines.append(Lsn.format(record.lsn())
                    + '\t'
                    + locator
                    + '\t'
                    + RelationFile.forkName(block.fork())
                    + '\t'
                    + block.block()
                    + '\t'
                    + block.replay().name().toLowerCase(Locale.ROOT)
                    + (names.byLocator().isEmpty()
                            ? ""
                            : '\t' + Printable.of(names.of(locator).orElse("")).replace('\t', ' '))
                    + '\n');
        }
        if (lines.length() <= 64 * Units.KB) {
            return true;
        }
        out.append(lines);
        lines.setLength(0);
        return !out.checkError();
    }

    @Override
    public void close() {
        out.append(lines).flush();
    }
}

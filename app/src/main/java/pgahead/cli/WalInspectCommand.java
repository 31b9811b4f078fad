package pgahead.cli;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;
import pgahead.output.TableSection;
import pgahead.output.text.BlockList;
import pgahead.output.text.Text;
import pgahead.replay.Replay;
import pgahead.replay.inspect.RelationNames;
import pgahead.replay.inspect.WalRange;
import pgahead.replay.inspect.WalSummary;
import pgahead.util.BadInputException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "inspect",
        description = {
            "Say what replay of some WAL must read, and so whether prefetching would help.",
            "With -d, the relations of that database are shown by name."
        })
final class WalInspectCommand extends Subcommand {
    @Parameters(
            paramLabel = "PATH",
            description = "A segment, a directory of them, or a data directory. Plain, gzip, lz4 or zstd.")
    private Path path = Path.of("");

    @Option(
            names = "--start",
            paramLabel = "LSN",
            converter = Values.Position.class,
            description = "Begin here (default: the first record).")
    private @Nullable Long startLsn;

    @Option(
            names = "--end",
            paramLabel = "LSN",
            converter = Values.Position.class,
            description = "Stop here (default: the end of valid WAL).")
    private @Nullable Long endLsn;

    @Option(
            names = "--timeline",
            paramLabel = "N",
            description = "Follow this timeline's history (default: the newest).")
    private @Nullable Integer timeline;

    @Option(names = "--blocks", description = "List every block reference instead, tab-separated.")
    private boolean blocks;

    @Mixin
    private ConnectionOptions connection = new ConnectionOptions();

    @Mixin
    private ResultOptions output = new ResultOptions();

    @Override
    public Integer call() throws IOException {
        if (blocks) {
            Usage.refuse(command, "cannot go with --blocks", ResultOptions.NAMES);
        }
        if (startLsn != null && endLsn != null && Long.compareUnsigned(startLsn, endLsn) >= 0) {
            throw new BadInputException("--end must be after --start");
        }
        output.checkBeforeMeasuring();

        if (timeline != null) {
            Usage.requireRange("--timeline", List.of(timeline), 1, Integer.MAX_VALUE);
        }
        WalRange.Request request = new WalRange.Request(
                Files.isDirectory(path.resolve("pg_wal")) ? path.resolve("pg_wal") : path,
                Values.given(startLsn),
                Values.given(endLsn),
                Values.given(timeline));
        RelationNames names =
                connection.isGiven() ? RelationNames.ask(connection.connector(err())) : RelationNames.NONE;
        if (blocks) {
            try (BlockList list = new BlockList(out(), names)) {
                return statusAfter(Replay.visitRecords(request, names, list));
            }
        }
        WalSummary summary = Replay.inspect(request, names);
        output.deliver(summary, Text.of(TableSection.of(summary)));
        return statusAfter(summary.warnings());
    }

    private int statusAfter(List<String> damage) {
        damage.forEach(this::say);
        return damage.isEmpty() ? ExitStatus.DONE : ExitStatus.UNTRUSTED;
    }
}

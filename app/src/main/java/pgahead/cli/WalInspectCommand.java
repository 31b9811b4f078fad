package pgahead.cli;

import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import pgahead.common.BadInputException;
import pgahead.common.InputFiles;
import pgahead.report.WalText;
import pgahead.standby.WalCensus;
import pgahead.standby.WalRange;
import pgahead.standby.WalSummary;
import pgahead.wal.WalException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "inspect",
        description = "Say what replay of some WAL must read, and so whether prefetching would help.")
final class WalInspectCommand extends Subcommand {
    @Parameters(
            paramLabel = "PATH",
            description = "A segment, a directory of them, or a data directory. Plain or gzip.")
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

        try (WalRange range = open()) {
            if (!blocks) {
                WalSummary summary = WalCensus.take(range).orElseThrow(() -> nothingIn(range));
                output.deliver(summary, WalText.render(summary));
                return statusAfter(summary.warnings());
            }
            if (!WalText.listBlocks(range, out())) {
                throw nothingIn(range);
            }
            return statusAfter(range.damage().stream().toList());
        } catch (WalException unusable) {
            throw new BadInputException(String.valueOf(unusable.getMessage()), unusable);
        }
    }

    private int statusAfter(List<String> damage) {
        damage.forEach(this::say);
        return damage.isEmpty() ? ExitStatus.DONE : ExitStatus.UNTRUSTED;
    }

    private WalRange open() throws IOException {
        if (timeline != null) {
            Usage.requireRange("--timeline", List.of(timeline), 1, Integer.MAX_VALUE);
        }
        try {
            return new WalRange(new WalRange.Request(
                    Files.isDirectory(path.resolve("pg_wal")) ? path.resolve("pg_wal") : path,
                    Values.given(startLsn),
                    Values.given(endLsn),
                    Values.given(timeline)));
        } catch (FileSystemException unreadable) {
            throw InputFiles.unreadable(Path.of(Objects.requireNonNullElse(unreadable.getFile(), "")), unreadable);
        }
    }

    private BadInputException nothingIn(WalRange range) {
        return new BadInputException(path + " has no whole record in that range: " + range.ending());
    }
}

package pgahead.cli;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;
import pgahead.common.BadInputException;
import pgahead.common.InputFiles;
import pgahead.report.WalText;
import pgahead.standby.WalCensus;
import pgahead.standby.WalRange;
import pgahead.standby.WalSummary;
import pgahead.wal.WalException;
import pgahead.wal.WalReader;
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

        try (WalReader reader = open()) {
            WalRange range = new WalRange(reader, endLsn == null ? OptionalLong.empty() : OptionalLong.of(endLsn));
            if (!blocks) {
                WalSummary summary = WalCensus.take(range).orElseThrow(() -> nothingIn(range));
                output.deliver(summary, WalText.render(summary));
            } else if (!WalText.listBlocks(range, out())) {
                throw nothingIn(range);
            }
            range.damage().ifPresent(this::say);
            return range.damage().isPresent() ? ExitStatus.UNTRUSTED : ExitStatus.DONE;
        } catch (WalException unusable) {
            throw new BadInputException(String.valueOf(unusable.getMessage()), unusable);
        }
    }

    private WalReader open() throws IOException {
        WalReader.Builder builder =
                WalReader.builder(Files.isDirectory(path.resolve("pg_wal")) ? path.resolve("pg_wal") : path);
        if (startLsn != null) {
            builder.startAt(startLsn);
        }
        if (timeline != null) {
            Usage.requireRange("--timeline", List.of(timeline), 1, Integer.MAX_VALUE);
            builder.timeline(timeline);
        }
        try {
            return builder.open();
        } catch (java.nio.file.FileSystemException unreadable) {
            throw InputFiles.unreadable(Path.of(Objects.requireNonNullElse(unreadable.getFile(), "")), unreadable);
        }
    }

    private BadInputException nothingIn(WalRange range) {
        return new BadInputException(path + " has no whole record in that range: " + range.ending());
    }
}

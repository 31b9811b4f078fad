package pgahead.cli;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;
import pgahead.output.TableSection;
import pgahead.output.text.Text;
import pgahead.output.text.WarmText;
import pgahead.util.BadInputException;
import pgahead.util.Units;
import pgahead.warm.CacheStatus;
import pgahead.warm.Warm;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "status",
        abbreviateSynopsis = true,
        description = "Show what share of each table and index is in the page cache; by name with -d.")
final class WarmStatusCommand extends ClusterCommand {
    @Mixin
    private RelationOptions relations = new RelationOptions();

    @Option(
            names = "--all",
            description = "List the system catalogs one by one too; with --snapshot, list the relations at all.")
    private boolean all;

    @Option(
            names = "--snapshot",
            paramLabel = "FILE",
            description = "Say how much of this snapshot is cached; - is standard input.")
    private @Nullable Path snapshot;

    @Option(
            names = "--at-least",
            paramLabel = "SHARE",
            converter = Values.Share.class,
            description = "With --snapshot, exit with status 1 if less of it is cached, such as 90%%.")
    private @Nullable Double leastShare;

    @Mixin
    private ResultOptions output = new ResultOptions();

    @Override
    public Integer call() throws IOException {
        output.checkBeforeMeasuring();
        Path file = snapshot;
        Double least = leastShare;
        if (least != null && file == null) {
            throw new BadInputException("--at-least needs --snapshot FILE, which says what should be cached");
        }
        output.protect(file == null ? List.of() : List.of(file));
        Warm warm = warm();
        CacheStatus status = file == null
                ? warm.status(relations.resolve(warm), connection.isGiven())
                : warm.status(relations.resolve(warm), connection.isGiven(), SnapshotArgument.source(file));
        output.deliver(
                status,
                status.snapshotCachedShare()
                        .filter(_ -> !all)
                        .map(share -> WarmText.snapshotShare(share, status))
                        .orElseGet(() -> Text.of(TableSection.of(status, all || relations.isGiven()))));
        if (least != null && status.snapshotCachedShare().orElseThrow() < least) {
            say("less than " + Units.exactPercent(least) + " of the snapshot is cached");
            return ExitStatus.FAILED;
        }
        return ExitStatus.DONE;
    }
}

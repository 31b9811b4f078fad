package pgahead.cli;

import java.io.IOException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import pgahead.output.text.WarmText;
import pgahead.postgres.client.Session;
import pgahead.result.ResultFile;
import pgahead.util.BadInputException;
import pgahead.warm.Saving;
import pgahead.warm.Warm;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "save",
        abbreviateSynopsis = true,
        description =
                "Save which blocks are cached, with shared buffers where pg_buffercache (with -d) or autoprewarm tells them.")
final class WarmSaveCommand extends SnapshotCommand {
    @Parameters(
            paramLabel = "FILE",
            description = "The snapshot, which is replaced in one step; or - for standard output.")
    private Path snapshot = Path.of("");

    @Option(
            names = "--force",
            description = "Replace the file even if the cache now holds under half of what it lists.")
    private boolean force;

    @Option(
            names = "--from",
            paramLabel = "FILE",
            description =
                    "Store this snapshot of another server, such as the primary, unless it looks cold; - is standard input.")
    private @Nullable Path from;

    @Override
    public Integer call() throws IOException {
        Saving.Result result = save(SnapshotArgument.destination(snapshot, force));
        boolean piped = SnapshotArgument.isPipe(snapshot);
        (piped ? err() : out())
                .print(
                        json
                                ? ResultFile.toJson(result)
                                : WarmText.saved(result, piped ? "standard output" : snapshot.toString()));
        return ExitStatus.DONE;
    }

    private Saving.Result save(Saving.Destination destination) throws IOException {
        if (from != null) {
            if (connection.isGiven() || worksThroughSql() || SnapshotArgument.isPipe(snapshot)) {
                throw new BadInputException(
                        "--from stores a snapshot in a file, and takes this server's -D; it cannot go with -d, --sql-only or standard output");
            }
            return warm().saveFrom(SnapshotArgument.source(from), destination);
        }
        if (!worksThroughSql()) {
            return warm().save(destination, connection.isGiven());
        }
        try (Session session = connection.connector(err()).open()) {
            return Warm.saveThroughSql(session, destination);
        }
    }
}

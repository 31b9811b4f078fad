package pgahead.cli;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import pgahead.output.text.WarmText;
import pgahead.postgres.client.Session;
import pgahead.prefetch.budget.Budgets;
import pgahead.result.ResultFile;
import pgahead.util.BadInputException;
import pgahead.util.Interruption;
import pgahead.util.Progress;
import pgahead.warm.Loading;
import pgahead.warm.Warm;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "load",
        abbreviateSynopsis = true,
        description = "Fill the page cache from a snapshot of this server or its primary, or with whole relations.")
final class WarmLoadCommand extends SnapshotCommand {
    @Parameters(
            arity = "0..1",
            paramLabel = "FILE",
            description = "What warm save wrote, or - for standard input. With --relation, only its blocks of those.")
    private @Nullable Path snapshot;

    @Mixin
    private RelationOptions relations = new RelationOptions();

    @Option(
            names = "--memory",
            paramLabel = "SIZE",
            converter = Values.Memory.class,
            description =
                    "The most page cache to fill, even if that pushes out what is in use (default: what pushes out nothing hotter; through SQL, shared_buffers).")
    private @Nullable Long memoryBytes;

    @Mixin
    private RateOptions rate = new RateOptions();

    @Override
    public Integer call() throws IOException {
        if (snapshot == null && !relations.isGiven()) {
            throw new BadInputException("say what to load: a snapshot's FILE, or --relation NAME");
        }
        if (worksThroughSql() && relations.isGiven()) {
            throw new BadInputException(
                    "--relation needs the data directory, with -D; through SQL, SELECT pg_prewarm('NAME') loads a whole relation");
        }
        Loading.Request request = new Loading.Request(
                snapshot == null ? Optional.empty() : Optional.of(SnapshotArgument.source(snapshot)),
                worksThroughSql() ? List.of() : relations.resolve(warm()),
                Values.given(memoryBytes),
                rate.limit());
        try (ConsoleProgress progress = new ConsoleProgress(err());
                Interruption interruption = new Interruption()) {
            Loading.Result result = load(request, progress, interruption);
            progress.finish();
            print(json ? ResultFile.toJson(result) : WarmText.loaded(result));
            if (result.failedBlocks() > 0) {
                throw new IOException(
                        "not all was loaded. " + result.warnings().getLast().replaceFirst("\\.$", ""));
            }
        }
        return ExitStatus.DONE;
    }

    private Loading.Result load(Loading.Request request, Progress progress, BooleanSupplier stopped)
            throws IOException {
        if (!worksThroughSql()) {
            return warm().load(request, new Budgets(request.limit()), progress, stopped);
        }
        try (Session session = connection.connector(err()).open()) {
            return Warm.loadThroughSql(session, request, progress, stopped);
        }
    }
}

package pgahead.cli;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import pgahead.output.text.WarmText;
import pgahead.result.ResultFile;
import pgahead.util.BadInputException;
import pgahead.util.Interruption;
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
final class WarmLoadCommand extends ClusterCommand {
    @Parameters(
            arity = "0..1",
            paramLabel = "FILE",
            description = "What warm save wrote. With --relation, only its blocks of those.")
    private @Nullable Path snapshot;

    @Mixin
    private RelationOptions relations = new RelationOptions();

    @Option(
            names = "--memory",
            paramLabel = "SIZE",
            converter = Values.Memory.class,
            description = "The most page cache to fill (default: 80%% of what is available).")
    private @Nullable Long memoryBytes;

    @Mixin
    private RateOptions rate = new RateOptions();

    @Option(names = "--json", description = ResultOptions.JSON_HELP)
    private boolean json;

    @Override
    public Integer call() throws IOException {
        if (snapshot == null && !relations.isGiven()) {
            throw new BadInputException("say what to load: a snapshot's FILE, or --relation NAME");
        }
        Warm warm = warm();
        Loading.Request request = new Loading.Request(
                Optional.ofNullable(snapshot), relations.resolve(warm), Values.given(memoryBytes), rate.limit());
        try (ConsoleProgress progress = new ConsoleProgress(err());
                Interruption interruption = new Interruption()) {
            Loading.Result result = warm.load(request, progress, interruption);
            progress.finish();
            print(json ? ResultFile.toJson(result) : WarmText.loaded(result));
            if (result.failedBlocks() > 0) {
                throw new IOException(
                        "not all was loaded. " + result.warnings().getLast().replaceFirst("\\.$", ""));
            }
        }
        return ExitStatus.DONE;
    }
}

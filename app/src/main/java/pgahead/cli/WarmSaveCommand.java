package pgahead.cli;

import java.io.IOException;
import java.nio.file.Path;
import pgahead.output.text.WarmText;
import pgahead.result.ResultFile;
import pgahead.warm.Saving;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "save",
        abbreviateSynopsis = true,
        description =
                "Save which blocks are cached, with shared buffers where pg_buffercache (with -d) or autoprewarm tells them.")
final class WarmSaveCommand extends ClusterCommand {
    @Parameters(paramLabel = "FILE", description = "The snapshot. It is replaced in one step.")
    private Path snapshot = Path.of("");

    @Option(names = "--json", description = ResultOptions.JSON_HELP)
    private boolean json;

    @Override
    public Integer call() throws IOException {
        Saving.Result result = warm().save(snapshot, connection.isGiven());
        print(json ? ResultFile.toJson(result) : WarmText.saved(result, snapshot));
        return ExitStatus.DONE;
    }
}

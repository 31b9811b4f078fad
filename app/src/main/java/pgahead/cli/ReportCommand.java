package pgahead.cli;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import pgahead.output.SavedResults;
import pgahead.output.html.Report;
import pgahead.output.text.Text;
import pgahead.result.ResultFile;
import pgahead.util.BadInputException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "report",
        description =
                "Make one HTML file, which works offline, from saved results. Several are compared with the first.")
final class ReportCommand extends Subcommand {
    @Parameters(arity = "1..*", paramLabel = "RESULT.json", description = "What --save wrote.")
    private List<Path> results = new ArrayList<>();

    @Option(
            names = {"-o", "--output"},
            paramLabel = "FILE.html",
            description = "Where to write it (default: print the answer and the comparison as text).")
    private @Nullable Path output;

    @Override
    public Integer call() throws IOException {
        if (results.size() > SavedResults.MAX_RESULTS) {
            throw new BadInputException(
                    "a report compares at most " + SavedResults.MAX_RESULTS + " results, not " + results.size());
        }
        Path file = output;
        if (file == null) {
            print(Text.of(SavedResults.read(results).forTerminal(), false));
            return ExitStatus.DONE;
        }
        ResultFile.checkSavable(file);
        results.forEach(result -> Usage.requireDistinct("-o", file, result));
        ResultFile.save(Report.of(SavedResults.read(results)), file);
        say("wrote " + file + "; open it in a browser");
        return ExitStatus.DONE;
    }
}

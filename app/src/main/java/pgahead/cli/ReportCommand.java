package pgahead.cli;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import pgahead.output.html.Report;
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
            required = true,
            paramLabel = "FILE.html",
            description = "Where to write it.")
    private Path output = Path.of("");

    @Override
    public Integer call() throws IOException {
        if (results.size() > Report.MAX_RESULTS) {
            throw new BadInputException(
                    "a report compares at most " + Report.MAX_RESULTS + " results, not " + results.size());
        }
        ResultFile.checkSavable(output);
        results.forEach(result -> Usage.requireDistinct("-o", output, result));
        ResultFile.save(Report.ofSaved(results), output);
        return ExitStatus.DONE;
    }
}

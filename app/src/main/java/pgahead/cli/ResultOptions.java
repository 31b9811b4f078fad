package pgahead.cli;

import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;
import pgahead.common.BadInputException;
import pgahead.result.ResultFile;
import picocli.CommandLine.Option;

/** How every measuring command hands over its result. */
final class ResultOptions {
    static final List<String> NAMES = List.of("--json", "--save");

    @Option(names = "--json", description = "Print the result as JSON.")
    boolean json;

    @Option(names = "--save", paramLabel = "FILE", description = "Also save the result, as the same JSON.")
    private @Nullable Path saveFile;

    /** For commands with {@code --format}, whose constants include TEXT and JSON. */
    void checkBeforeMeasuring(Enum<?> format) {
        json |= format.name().equals("JSON");
        if (json && !format.name().equals("JSON") && !format.name().equals("TEXT")) {
            throw new BadInputException(
                    "--json and --format cannot both go to standard output; use --save for the JSON");
        }
        checkBeforeMeasuring();
    }

    void checkBeforeMeasuring() {
        if (saveFile != null) {
            ResultFile.checkSavable(saveFile);
        }
    }

    /** Prints first, so that a failure to save does not lose the measurement. */
    void deliver(Record result, String text, PrintWriter out) throws IOException {
        out.print(json ? ResultFile.toJson(result) : text);
        out.flush();
        if (saveFile != null) {
            ResultFile.save(ResultFile.toJson(result), saveFile);
        }
    }
}

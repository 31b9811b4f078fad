package pgahead.cli;

import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import pgahead.cli.ConnectionOptions.ConnectionString;
import pgahead.output.Sections;
import pgahead.output.html.Report;
import pgahead.output.json.Provenance;
import pgahead.output.json.ResultJson;
import pgahead.result.ResultFile;
import pgahead.util.BadInputException;
import pgahead.util.ShellWord;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** How every measuring command hands over its result. */
final class ResultOptions {
    static final List<String> NAMES = List.of("--json", "--save", "--report");
    static final String JSON_HELP = "Print the result as JSON.";

    @Option(names = "--json", description = JSON_HELP)
    boolean json;

    @Option(names = "--save", paramLabel = "FILE", description = "Also save the result, as the same JSON.")
    private @Nullable Path saveFile;

    @Option(
            names = "--report",
            paramLabel = "FILE.html",
            description = "Also write a report with charts, which works offline.")
    private @Nullable Path reportFile;

    private Optional<Provenance> inherited = Optional.empty();

    @Spec(Spec.Target.MIXEE)
    private CommandSpec command = CommandSpec.create();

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
        Stream.of(saveFile, reportFile).filter(Objects::nonNull).forEach(ResultFile::checkSavable);
        if (reportFile != null) {
            for (OptionSpec option : command.commandLine().getParseResult().matchedOptions()) {
                if (option.paramLabel().equals("FILE")) {
                    for (String other : option.originalStringValues()) {
                        Usage.requireDistinct("--report", reportFile, Path.of(other));
                    }
                }
            }
        }
    }

    /** Saving must not replace what was read. */
    void protect(List<Path> inputs) {
        for (Path input : inputs) {
            Optional.ofNullable(saveFile).ifPresent(file -> Usage.requireDistinct("--save", file, input));
            Optional.ofNullable(reportFile).ifPresent(file -> Usage.requireDistinct("--report", file, input));
        }
    }

    /** For a result that only reinterprets an earlier measurement. */
    void inherit(Optional<Provenance> earlier) {
        inherited = earlier;
    }

    /** Prints first, so that a failure to save does not lose the measurement. */
    void deliver(Record result, String text) throws IOException {
        Provenance provenance = inherited.orElseGet(this::provenance);
        Object document = ResultJson.of(Sections.of(result).forJson(), provenance);
        PrintWriter out = command.commandLine().getOut();
        if (json) {
            ResultFile.write(document, out);
        } else {
            out.print(text);
        }
        out.flush();
        if (saveFile != null) {
            ResultFile.saveJson(document, saveFile);
        }
        if (reportFile != null) {
            ResultFile.save(Report.of(result, provenance), reportFile);
        }
    }

    /** A connection string may hold a password, and a file's name means nothing to a reader, so both become placeholders. */
    private static String shown(ArgSpec argument, String value) {
        if (List.of(argument.auxiliaryTypes()).contains(ConnectionString.class)) {
            return ConnectionString.PLACEHOLDER;
        }
        if (argument.paramLabel().equals(UsersWorkOptions.ASSIGNMENT)) {
            return ShellWord.of(value.replaceFirst("(?s)=.*", "=VALUE"));
        }
        return argument.paramLabel().equals("FILE") ? "FILE" : ShellWord.of(value);
    }

    private Provenance provenance() {
        List<String> words = new ArrayList<>(List.of(command.qualifiedName()));
        for (ArgSpec argument :
                new LinkedHashSet<>(command.commandLine().getParseResult().matchedArgs())) {
            String name = argument instanceof OptionSpec option ? option.shortestName() : "";
            if (NAMES.contains(name)
                    || List.of("--format", "--color", "--verbose").contains(name)) {
                continue;
            }
            for (String value : argument.originalStringValues()) {
                words.addAll(name.isEmpty() ? List.of() : List.of(name));
                if (argument.arity().max() > 0) {
                    words.add(shown(argument, value));
                }
            }
        }
        return new Provenance(
                String.join(" ", words),
                Provenance.version(),
                LocalDate.now(ZoneOffset.UTC).toString());
    }
}

package pgahead.cli;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import pgahead.util.BadInputException;
import picocli.CommandLine.Model.CommandSpec;

/** Checks on how options go together. */
final class Usage {
    private Usage() {}

    /** Refuses the first of these options that was given, rather than let it seem to have had an effect. */
    static void refuse(CommandSpec command, String why, List<String> options) {
        options.stream().filter(option -> isGiven(command, option)).findFirst().ifPresent(option -> {
            throw new BadInputException(option + " " + why);
        });
    }

    /** An output must not replace an input, or another output. */
    static void requireDistinct(String option, Path output, Path other) {
        boolean same;
        try {
            same = Files.isSameFile(output, other);
        } catch (IOException absent) {
            same = output.toAbsolutePath()
                    .normalize()
                    .equals(other.toAbsolutePath().normalize());
        }
        if (same) {
            throw new BadInputException(option + " would write over " + other + "; name another file");
        }
    }

    static boolean isGiven(CommandSpec command, String option) {
        return command.commandLine().getParseResult().hasMatchedOption(option);
    }

    static void requireRange(String option, List<Integer> values, int least, int most) {
        for (int value : values) {
            if (value < least || value > most) {
                throw new BadInputException(option + " must be from " + least + " to " + most + ", not " + value);
            }
        }
    }
}

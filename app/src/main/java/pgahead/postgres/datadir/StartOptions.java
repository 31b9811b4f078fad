package pgahead.postgres.datadir;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Iterator;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import pgahead.util.InputFiles;
import pgahead.util.Units;

/**
 * The command line of a server's last start, as {@code postmaster.opts} keeps it.
 *
 * @param settings by name; they override every file
 * @param directory its {@code -D}, which in a split layout is the directory of {@code postgresql.conf}
 */
record StartOptions(Map<String, String> settings, Optional<String> directory) {
    /** Short options that stand for a setting and take its value. */
    private static final Map<String, String> SETTINGS_BY_LETTER =
            Map.of("B", "shared_buffers", "N", "max_connections", "p", "port", "k", "unix_socket_directories");

    private static final Pattern SHORT_OPTION =
            Pattern.compile("-[bEeFijlOPsT]*([BCcDdfhkNprStW])(.*)", Pattern.DOTALL);

    /** Empty of options if the server has never run, or this user may not read the file. */
    static StartOptions in(Path dataDirectory) {
        Path file = dataDirectory.resolve("postmaster.opts");
        String line =
                Files.isReadable(file) ? InputFiles.readText(file, Units.MB).strip() : "";
        // The program is followed by its arguments, each in double quotes, with nothing inside them escaped.
        Iterator<String> words = Stream.of(line.replaceFirst("\"$", "").split("\"? \"", -1))
                .skip(1)
                .iterator();
        Map<String, String> settings = new HashMap<>();
        Optional<String> directory = Optional.empty();
        while (words.hasNext()) {
            Matcher option = SHORT_OPTION.matcher(words.next().replaceFirst("^--", "-c"));
            if (option.matches()) {
                String value = option.group(2).isEmpty() && words.hasNext() ? words.next() : option.group(2);
                String[] sides = value.split("=", 2);
                if (option.group(1).equals("c") && sides.length == 2) {
                    settings.put(sides[0].replace('-', '_').toLowerCase(Locale.ROOT), sides[1]);
                } else if (option.group(1).equals("D")) {
                    directory = Optional.of(value);
                } else if (SETTINGS_BY_LETTER.containsKey(option.group(1))) {
                    settings.put(SETTINGS_BY_LETTER.get(option.group(1)), value);
                }
            }
        }
        return new StartOptions(settings, directory);
    }

    /** The file that it names outright. A relative one is relative to where the server was started, which nothing records. */
    Optional<Path> configFile() {
        return Optional.ofNullable(settings.get("config_file")).map(Path::of);
    }
}

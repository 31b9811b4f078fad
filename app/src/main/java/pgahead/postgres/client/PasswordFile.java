package pgahead.postgres.client;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import pgahead.util.InputFiles;
import pgahead.util.Units;

/** libpq's {@code .pgpass}: lines of {@code host:port:database:user:password}. */
final class PasswordFile {
    private static final int KEY_FIELDS = 4;

    private final List<String> lines;

    private PasswordFile(List<String> lines) {
        this.lines = lines;
    }

    /** A file that is missing, or that others may read, has no entries. */
    static PasswordFile read(Path file, Consumer<String> warnings) {
        if (!Files.isReadable(file)) {
            return new PasswordFile(List.of());
        }
        if (!Files.isRegularFile(file) || isOpenToOthers(file)) {
            warnings.accept("the password file " + file + " is ignored: it must be a plain file with permissions 0600");
            return new PasswordFile(List.of());
        }
        return new PasswordFile(InputFiles.readText(file, Units.MB).lines().toList());
    }

    /** The first line that matches wins. */
    Optional<String> find(String host, int port, String database, String user) {
        List<String> wanted = List.of(host, String.valueOf(port), database, user);
        for (String line : lines) {
            List<String> fields = split(line);
            if (!line.startsWith("#")
                    && fields.size() > KEY_FIELDS
                    && IntStream.range(0, KEY_FIELDS)
                            .allMatch(index -> fields.get(index).equals("*")
                                    || unescape(fields.get(index)).equals(wanted.get(index)))) {
                return Optional.of(unescape(fields.get(KEY_FIELDS))).filter(password -> !password.isEmpty());
            }
        }
        return Optional.empty();
    }

    /** The fields keep their escapes, since {@code \*} is a star and {@code *} is anything. */
    private static List<String> split(String line) {
        List<String> fields = new ArrayList<>();
        int start = 0;
        for (int at = 0; at < line.length(); at += line.charAt(at) == '\\' ? 2 : 1) {
            if (line.charAt(at) == ':') {
                fields.add(line.substring(start, at));
                start = at + 1;
            }
        }
        fields.add(line.substring(start));
        return fields;
    }

    private static String unescape(String field) {
        return field.replaceAll("\\\\(.)", "$1");
    }

    private static boolean isOpenToOthers(Path file) {
        try {
            return !PosixFilePermissions.toString(Files.getPosixFilePermissions(file))
                    .endsWith("------");
        } catch (UnsupportedOperationException noPermissions) {
            return false;
        } catch (IOException failure) {
            throw InputFiles.unreadable(file, failure);
        }
    }
}

package pgahead.apply;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import pgahead.postgres.live.ServerIdentity;
import pgahead.result.ResultFile;
import pgahead.result.ResultFormat;
import pgahead.util.BadInputException;
import pgahead.util.DurableFiles;
import pgahead.util.InputFiles;
import pgahead.util.StateHome;

/** The undo records in a directory: a file for each time that advice was applied, renamed once it is undone. */
public record UndoLog(Path directory) {
    /** Stored by users, so it is read by every later version. */
    public record Entry(
            @JsonProperty("format") int format,
            @JsonProperty("command") String command,
            @JsonProperty("server") ServerIdentity server,
            @JsonProperty("changes") List<Change> changes) {
        public Entry {
            changes = List.copyOf(changes);
        }
    }

    public record Stored(Path file, Entry entry) {}

    private static final String COMMAND = "apply";
    private static final String OPEN = ".undo.json";
    private static final DateTimeFormatter STAMP =
            DateTimeFormatter.ofPattern("uuuuMMdd'T'HHmmss.SSSSSS", Locale.ROOT).withZone(ZoneOffset.UTC);

    public static UndoLog usual(Map<String, String> environment) {
        return new UndoLog(StateHome.of(environment));
    }

    /** On disk when this returns. */
    Stored record(ServerIdentity server, List<Change> changes) throws IOException {
        Stored stored = new Stored(
                directory.resolve(STAMP.format(Instant.now()) + OPEN),
                new Entry(ResultFormat.CURRENT, COMMAND, server, changes));
        try {
            Files.createDirectories(directory);
            ResultFile.save(ResultFile.toJson(stored.entry()), stored.file());
        } catch (IOException failure) {
            throw new IOException(
                    "nothing was changed, since no undo record could be written in " + directory + " ("
                            + InputFiles.reason(failure) + "); give --undo-dir",
                    failure);
        }
        return stored;
    }

    /** The latest that is not yet undone. A file that cannot be read gets a note, and does not keep older ones from being undone. */
    public Stored latest(Predicate<ServerIdentity> server, Consumer<String> notes) throws IOException {
        List<Path> files = List.of();
        if (Files.isDirectory(directory)) {
            try (Stream<Path> all = Files.list(directory)) {
                files = all.filter(file -> file.getFileName().toString().endsWith(OPEN))
                        .sorted(Comparator.reverseOrder())
                        .toList();
            }
        }
        for (Path file : files) {
            try {
                Entry entry = ResultFile.read(file, List.of(COMMAND), Entry.class);
                if (server.test(entry.server())) {
                    return new Stored(file, entry);
                }
            } catch (BadInputException damaged) {
                notes.accept("passing over an undo record, since " + damaged.getMessage());
            }
        }
        throw new BadInputException(
                "there is nothing to undo for this server in " + directory
                        + (files.isEmpty() ? "" : ", whose records are of others")
                        + "; connect as you did to apply. A colleague's record is in their ~/.local/state/pgahead, which --undo-dir takes");
    }

    static void close(Stored stored) throws IOException {
        DurableFiles.move(
                stored.file(),
                stored.file()
                        .resolveSibling(stored.file().getFileName().toString().replace(OPEN, ".undone.json")));
    }
}

package pgahead.apply;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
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
    /**
     * Stored by users, so it is read by every later version.
     *
     * @param id the time at which it was made; empty in a record that the server has no copy of
     * @param onTrial true until a trial has decided to keep it
     */
    public record Entry(
            @JsonProperty("format") int format,
            @JsonProperty("command") String command,
            @JsonProperty("id") Optional<String> id,
            @JsonProperty("on_trial") Optional<Boolean> onTrial,
            @JsonProperty("server") ServerIdentity server,
            @JsonProperty("changes") List<Change> changes) {
        public Entry {
            changes = List.copyOf(changes);
        }
    }

    /** A colleague's has no file here. */
    public record Stored(Optional<Path> file, Entry entry) {
        String stamp() {
            return entry.id
                    .or(() -> file.map(path -> path.getFileName().toString()))
                    .orElse("");
        }

        public boolean isOnTrial() {
            return entry.onTrial.orElse(false);
        }
    }

    private static final String COMMAND = "apply";
    private static final String OPEN = ".undo.json";
    private static final DateTimeFormatter STAMP =
            DateTimeFormatter.ofPattern("uuuuMMdd'T'HHmmss.SSSSSS", Locale.ROOT).withZone(ZoneOffset.UTC);

    public static UndoLog usual(Map<String, String> environment) {
        return new UndoLog(StateHome.of(environment));
    }

    /** On disk when this returns. The server gets its copy from {@link #share}. */
    Stored record(ServerIdentity server, List<Change> changes, boolean onTrial, boolean isShared) throws IOException {
        String stamp = STAMP.format(Instant.now());
        Path file = directory.resolve(stamp + OPEN);
        Stored stored = new Stored(
                Optional.of(file),
                new Entry(
                        ResultFormat.CURRENT,
                        COMMAND,
                        Optional.of(stamp).filter(_ -> isShared),
                        Optional.of(onTrial),
                        server,
                        changes));
        try {
            Files.createDirectories(directory);
            ResultFile.save(ResultFile.toJson(stored.entry()), file);
        } catch (IOException failure) {
            throw new IOException(
                    "nothing was changed, since no undo record could be written in " + directory + " ("
                            + InputFiles.reason(failure) + "); give --undo-dir",
                    failure);
        }
        return stored;
    }

    static void share(Stored stored, Store store) throws IOException {
        if (stored.entry.id.isPresent()) {
            new ServersRecords(store).put(stored.entry);
        }
    }

    /** Its trial has ended well. */
    static void keep(Stored stored, Store store) throws IOException {
        Entry tried = stored.entry;
        Stored kept = new Stored(
                stored.file,
                new Entry(tried.format, tried.command, tried.id, Optional.of(false), tried.server, tried.changes));
        share(kept, store);
        ResultFile.save(ResultFile.toJson(kept.entry), kept.file.orElseThrow());
    }

    /** The latest that is not yet undone, here or on the server. */
    Optional<Stored> latest(Predicate<ServerIdentity> server, Store store, Consumer<String> notes) throws IOException {
        List<Entry> shared = new ServersRecords(store).all();
        List<Stored> open = new ArrayList<>();
        for (Stored own : own(server, notes)) {
            // The server's copy goes when anyone undoes it.
            if (own.entry.id.isEmpty()
                    || shared.stream().anyMatch(entry -> entry.id.equals(own.entry.id))
                    || Undo.steps(own, store).stream()
                            .anyMatch(step ->
                                    step.state() == Undo.State.TO_RESTORE || step.state() == Undo.State.OUT_OF_REACH)) {
                open.add(own);
                break;
            }
        }
        shared.forEach(entry -> open.add(new Stored(Optional.empty(), entry)));
        return open.stream().max(Comparator.comparing(Stored::stamp).thenComparing(stored -> stored.file.isPresent()));
    }

    BadInputException nothingToUndo() {
        return new BadInputException(
                "there is nothing to undo for this server, in its postgresql.auto.conf or in " + directory
                        + "; connect as you did to apply. A record that the server has no copy of is in the applier's ~/.local/state/pgahead, which --undo-dir takes");
    }

    /** The latest first. A file that cannot be read gets a note, and does not keep older ones from being undone. */
    private List<Stored> own(Predicate<ServerIdentity> server, Consumer<String> notes) throws IOException {
        List<Stored> own = new ArrayList<>();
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
                    own.add(new Stored(Optional.of(file), entry));
                }
            } catch (BadInputException damaged) {
                notes.accept("passing over an undo record, since " + damaged.getMessage());
            }
        }
        return own;
    }

    static void close(Stored stored, Store store) throws IOException {
        new ServersRecords(store).remove(stored.entry);
        if (stored.file.isPresent()) {
            Path file = stored.file.get();
            DurableFiles.move(
                    file, file.resolveSibling(file.getFileName().toString().replace(OPEN, ".undone.json")));
        }
    }
}

package pgahead.replay.archive;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import pgahead.postgres.datadir.ControlFile;
import pgahead.postgres.datadir.DataDirectory;
import pgahead.postgres.datadir.ServerProcess;
import pgahead.replay.archive.WalSource.Kind;
import pgahead.util.InputFiles;
import pgahead.wal.WalException;
import pgahead.wal.WalReader;

/** Where one {@code restore_command} leaves WAL to be read ahead. A guess is announced only once this cluster's WAL is seen there. */
public final class Archives {
    /** A spool is small, and may be empty again soon. An archive is dear to list. */
    private static final long SPOOL_CHECK_NANOS = Duration.ofMillis(200).toNanos();

    private static final long ARCHIVE_CHECK_NANOS = Duration.ofSeconds(5).toNanos();

    /** By then a tool that fetches ahead has had its chance. */
    private static final int SEGMENTS_OF_PATIENCE = 4;

    private static final String CONSEQUENCE = ", so only the segment that is being replayed can be read ahead. ";
    private static final String NAME_ONE =
            "If a directory holds the coming segments, name it with --archive; backup tools' own repositories are not read";

    private final List<WalSource> named;
    private final List<WalSource> sources;
    private final ControlFile control;
    private final Consumer<String> notes;
    private final Set<String> said = new HashSet<>();
    private Optional<WalSource> confirmed = Optional.empty();
    private long checkedNanos;
    private long firstRestoredLsn;

    private Archives(List<WalSource> named, List<WalSource> guessed, ControlFile control, Consumer<String> notes) {
        this.named = named;
        this.control = control;
        this.notes = notes;
        sources = named.isEmpty() ? guessed : named;
    }

    /** The directory that the user has named comes before any guess. Without either, there is nowhere to look. */
    public static Archives of(
            Optional<Path> given,
            String restoreCommand,
            DataDirectory data,
            Optional<ServerProcess> postmaster,
            Consumer<String> notes)
            throws IOException {
        if (given.isPresent() || restoreCommand.isBlank()) {
            List<WalSource> named = given.stream()
                    .map(directory -> new WalSource(directory.toAbsolutePath().normalize(), Kind.GIVEN))
                    .toList();
            return new Archives(named, List.of(), data.control(), notes);
        }
        Optional<ServerProcess> contained = postmaster.filter(server -> server.hasOwnRoot());
        RestoreCommand command = new RestoreCommand(
                restoreCommand,
                new RestoreCommand.Surroundings(
                        data.path(),
                        name -> postmaster.flatMap(server -> server.variable(name)),
                        path -> contained
                                .map(server -> server.seenFromOutside(path))
                                .orElse(path)));
        return new Archives(command.namedSources(), command.usualSpools(), data.control(), notes);
    }

    /** Those that do not exist yet are included; those that are closed to this user are not. */
    public List<Path> directories() {
        return sources.stream()
                .map(WalSource::directory)
                .filter(directory ->
                        Files.notExists(directory) || (Files.isDirectory(directory) && Files.isReadable(directory)))
                .toList();
    }

    /** Whether all the WAL that {@code restore_command} could fetch is in sight. */
    public boolean showsWholeArchive() {
        return confirmed.filter(source -> !source.kind().isSpool()).isPresent();
    }

    /** To be called often. {@code restoredLsn} is replay's position while it is fed by {@code restore_command}, and otherwise 0. */
    public void check(long nowNanos, long restoredLsn) {
        if (confirmed.isPresent() || sources.isEmpty()) {
            return;
        }
        firstRestoredLsn = firstRestoredLsn == 0 || restoredLsn == 0 ? restoredLsn : firstRestoredLsn;
        boolean spools = sources.getFirst().kind().isSpool();
        if (checkedNanos != 0
                && nowNanos - checkedNanos < (spools && restoredLsn != 0 ? SPOOL_CHECK_NANOS : ARCHIVE_CHECK_NANOS)) {
            return;
        }
        checkedNanos = nowNanos;
        confirmed = sources.stream().filter(this::holdsOurWal).findFirst();
        if (confirmed.isPresent()) {
            notes.accept(announcement(confirmed.get()));
        } else if (named.isEmpty()) {
            sayOnce("restore_command names no directory or backup tool that pgahead knows" + CONSEQUENCE + NAME_ONE);
        } else if (spools && restoredLsn - firstRestoredLsn >= (long) SEGMENTS_OF_PATIENCE * control.segmentBytes()) {
            WalSource spool = named.getFirst();
            sayOnce(spool.kind().tool + " has fetched no WAL ahead into " + spool.directory() + CONSEQUENCE
                    + spool.kind().howToFetchAhead + "; if its spool is elsewhere, name that with --archive");
        }
    }

    private boolean holdsOurWal(WalSource source) {
        Path directory = source.directory();
        if (source.kind().isSpool() && Files.notExists(directory)) {
            return false;
        }
        String problem;
        if (!Files.isDirectory(directory) || !Files.isReadable(directory)) {
            problem = "is not a directory that this user may read";
        } else {
            try (WalReader reader = Compressions.readerOf(directory).startAt(0).open()) {
                if (reader.systemIdentifier() == control.systemIdentifier()) {
                    return true;
                }
                problem = "holds the WAL of another cluster";
            } catch (WalException noSegment) {
                problem = source.kind().isSpool()
                        ? ""
                        : "holds no WAL segment that can be read (plain, gzip, zstd or lz4; not encrypted, and not the linked lz4 of pg_receivewal)";
            } catch (IOException failure) {
                problem = "cannot be read (" + InputFiles.describe(failure) + ")";
            }
        }
        if (!problem.isEmpty() && named.contains(source)) {
            sayOnce(directory + ", which " + (source.kind() == Kind.GIVEN ? "--archive names" : "restore_command uses")
                    + ", " + problem + CONSEQUENCE
                    + (source.kind() == Kind.GIVEN ? "It will be tried again" : NAME_ONE));
        }
        return false;
    }

    private static String announcement(WalSource source) {
        return switch (source.kind()) {
            case GIVEN -> "reading the archive in " + source.directory();
            case ARCHIVE -> "reading the archive in " + source.directory() + ", as restore_command does";
            default -> "reading the WAL that " + source.kind().tool + " has fetched ahead, in " + source.directory();
        };
    }

    private void sayOnce(String line) {
        if (said.add(line)) {
            notes.accept(line);
        }
    }
}

package pgahead.postgres.datadir;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import pgahead.host.Host;
import pgahead.host.SystemFiles;
import pgahead.host.Volume;
import pgahead.util.Progress;

/** Finds a PostgreSQL server's processes on this host, also from outside its container. */
public final class ServerProcesses {
    /** Not {@code certain} if its files are hidden from this user, so that it only may be on the device. */
    public record Neighbour(long pid, boolean certain) {}

    /** This much of the title stays even with {@code update_process_title} off. */
    private static final Pattern STARTUP_TITLE = Pattern.compile("postgres: (.*: )?startup\\b.*", Pattern.DOTALL);

    private ServerProcesses() {}

    /** The server's main process if it is in sight, and otherwise any of them. */
    public static Optional<ServerProcess> of(Path dataDirectory, long postmasterPid, SystemFiles files) {
        return Stream.concat(
                        Stream.of(new ServerProcess(postmasterPid, files)),
                        Stream.of(files).flatMap(ServerProcess::all))
                .filter(process ->
                        process.isPostgres() && process.worksIn(dataDirectory).orElse(process.pid() == postmasterPid))
                .findFirst();
    }

    /** Empty if it is not running, or out of sight. What a killed one's backends do does not count. */
    public static Optional<ServerProcess> postmaster(Path dataDirectory, SystemFiles files) {
        return PostmasterPid.in(dataDirectory)
                .flatMap(lock -> of(dataDirectory, lock.pid(), files))
                .map(any -> any.parent().isPostgres()
                                && any.parent().worksIn(dataDirectory).orElse(false)
                        ? any.parent()
                        : any)
                .filter(main -> !main.title().startsWith("postgres: "));
    }

    /** Those of its data, WAL and tablespaces that have counters. None if they are out of this user's sight. */
    public static List<Volume> disksOf(ServerProcess process) {
        Map<String, Volume> byName = new TreeMap<>();
        for (Path place : placesOf(process)) {
            Volume volume = Volume.holding(place, process.files());
            volume.counters().flatMap(_ -> volume.deviceName()).ifPresent(name -> byName.put(name, volume));
        }
        return List.copyOf(byName.values());
    }

    /** It ends only with the server, or when the server starts over after a crash. */
    public static Optional<ServerProcess> checkpointer(Path dataDirectory, SystemFiles files) {
        return postmaster(dataDirectory, files).stream()
                .flatMap(main -> main.children().stream())
                .map(pid -> new ServerProcess(pid, files))
                .filter(process -> process.title().matches("(?s)postgres: (.*: )?checkpointer\\b.*"))
                .findFirst();
    }

    /** The process that replays WAL. */
    static Optional<ServerProcess> startup(Path dataDirectory, long postmasterPid, SystemFiles files) {
        return ServerProcess.all(files)
                .filter(process -> STARTUP_TITLE.matcher(process.title()).matches())
                .filter(process -> process.worksIn(dataDirectory)
                        .orElseGet(() -> process.parent().pid() == postmasterPid))
                .findFirst();
    }

    /**
     * Standbys and clones share a system identifier and often a path, so it takes the backend itself to prove the host:
     * a process with its id, working in the data directory of a server that started when this one says it did.
     */
    public static Optional<ServerProcess> backend(
            long backendPid, Path dataDirectory, long startEpochSeconds, SystemFiles files) {
        return ServerProcess.all(files)
                .filter(process -> process.ownPid() == backendPid
                        && process.worksIn(process.seenFromOutside(dataDirectory))
                                .orElse(false))
                .filter(process -> PostmasterPid.in(process.workingDirectory())
                        .filter(file -> file.startedAt(startEpochSeconds))
                        .isPresent())
                .findFirst();
    }

    /** A server with its data, WAL or a tablespace on the volume's device; failing that, one that may have. */
    public static Optional<Neighbour> near(Volume volume, SystemFiles files) {
        Optional<Neighbour> possible = Optional.empty();
        for (ServerProcess main : ServerProcess.all(files)
                .filter(process -> process.isPostgres() && !process.parent().isPostgres())
                .toList()) {
            List<Path> places = placesOf(main);
            if ((places.isEmpty() ? main.namedDataDirectory().stream() : places.stream())
                    .anyMatch(place -> Volume.holding(place, files).sharesDeviceWith(volume))) {
                return Optional.of(new Neighbour(main.pid(), true));
            }
            if (places.isEmpty()) {
                // Even with its data directory elsewhere, it may have a tablespace here.
                possible = Optional.of(new Neighbour(main.pid(), false));
            }
        }
        return possible;
    }

    /** The host's warnings, for work that does not hold back. A server that will feel that work is mentioned at once. */
    public static List<String> warningsForFullLoad(Host host, Progress progress) {
        List<String> warnings = new ArrayList<>(host.warnings());
        host.volume()
                .memoryKind()
                .ifPresent(kind -> warnings.add("This is " + kind + ", which is memory and not a disk."));
        near(host.volume(), host.files()).ifPresent(server -> {
            warnings.add(
                    "A PostgreSQL server (process " + server.pid() + ") " + (server.certain() ? "is" : "may be")
                            + " running on this device. This command loads the device fully, and the two will disturb each other.");
            progress.note(warnings.getLast());
        });
        return warnings;
    }

    /** None if they are forbidden to this user, or lie in a container and so mean nothing here. */
    private static List<Path> placesOf(ServerProcess main) {
        List<Path> places = new ArrayList<>();
        try {
            Path data = main.workingDirectory().toRealPath();
            if (main.worksIn(data).orElse(false)) {
                places.add(data);
                for (Path link : Stream.concat(
                                SystemFiles.list(data.resolve("pg_tblspc")).stream(), Stream.of(data.resolve("pg_wal")))
                        .filter(Files::exists)
                        .toList()) {
                    places.add(link.toRealPath());
                }
            }
        } catch (IOException hidden) {
            return List.of();
        }
        return places;
    }

    /** For the thread that does this job, such as {@code wal}, for this directory. Any user can see a thread's name, which has room for 15 letters. */
    public static String followerName(String job, Path dataDirectory) throws IOException {
        return "pgahead-"
                + Integer.toUnsignedString(
                        Objects.hash(job, Files.readAttributes(dataDirectory, "unix:dev,ino")), Character.MAX_RADIX);
    }

    /** Whether such a follower is in sight. */
    public static boolean hasFollower(String job, Path dataDirectory, SystemFiles files) throws IOException {
        String name = followerName(job, dataDirectory);
        return ServerProcess.all(files)
                .filter(process -> SystemFiles.read(process.file("comm")).equals("java"))
                .flatMap(process -> SystemFiles.list(process.file("task")).stream())
                .anyMatch(thread -> SystemFiles.read(thread.resolve("comm")).equals(name));
    }
}

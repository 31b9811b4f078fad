package pgahead.host;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** One of a cluster's processes, as /proc shows it, also from outside its container. */
public record ClusterProcess(long pid, SystemFiles files) {
    /** A read that the process is waiting for. */
    public record Wait(String path, long offsetBytes) {}

    /** This much of the title stays even with {@code update_process_title} off. */
    private static final Pattern STARTUP_TITLE = Pattern.compile("postgres: (.*: )?startup\\b.*", Pattern.DOTALL);

    /** pread and preadv, which both take a descriptor first and an offset fourth. */
    private static final List<String> READ_CALLS =
            System.getProperty("os.arch", "").equals("aarch64") ? List.of("67", "69") : List.of("17", "295");

    /** The process that replays WAL. */
    public static Optional<ClusterProcess> startup(Path dataDirectory, long postmasterPid, SystemFiles files) {
        return all(files)
                .filter(process -> STARTUP_TITLE.matcher(process.title()).matches())
                .filter(process -> process.worksIn(dataDirectory).orElseGet(() -> process.parentPid() == postmasterPid))
                .findFirst();
    }

    /** The server's main process if it is in sight, and otherwise any of them. */
    public static Optional<ClusterProcess> server(Path dataDirectory, long postmasterPid, SystemFiles files) {
        return Stream.concat(
                        Stream.of(new ClusterProcess(postmasterPid, files)),
                        Stream.of(files).flatMap(ClusterProcess::all))
                .filter(process ->
                        process.isPostgres() && process.worksIn(dataDirectory).orElse(process.pid == postmasterPid))
                .findFirst();
    }

    /** A process that has ended and not yet been reaped has no title. */
    public boolean isAlive() {
        return !title().isEmpty();
    }

    public String title() {
        return SystemFiles.read(file("cmdline")).replace('\0', ' ').strip();
    }

    /** The descriptors that are open; none if they are hidden from this user. */
    public List<String> descriptors() {
        String[] names = file("fd").toFile().list();
        return names == null ? List.of() : List.of(names);
    }

    /** Empty if it has been closed. */
    public String pathOf(String descriptor) {
        try {
            return Files.readSymbolicLink(file("fd/" + descriptor)).toString();
        } catch (IOException closed) {
            return "";
        }
    }

    /** How many reading calls it has made, whether or not they reached a disk. */
    public OptionalLong readCalls() {
        return files.labelled("/proc/" + pid + "/io", "syscr:");
    }

    /** Empty while it runs, and without the right to trace it. Looking does not stop it. */
    public Optional<Wait> awaitedRead() {
        List<String> call = SystemFiles.words(SystemFiles.read(file("syscall")));
        return call.size() > 4 && READ_CALLS.contains(call.getFirst())
                ? Optional.of(new Wait(pathOf(String.valueOf(hex(call.get(1)))), hex(call.get(4))))
                : Optional.empty();
    }

    private static long hex(String word) {
        return Long.parseUnsignedLong(word.substring("0x".length()), 16);
    }

    private static Stream<ClusterProcess> all(SystemFiles files) {
        return files.processIds().mapToObj(pid -> new ClusterProcess(pid, files));
    }

    private boolean isPostgres() {
        return List.of("postgres", "postmaster").contains(SystemFiles.read(file("comm"))) && isAlive();
    }

    private long parentPid() {
        return files.labelled("/proc/" + pid + "/status", "PPid:").orElse(-1);
    }

    /** Empty if its directory is hidden from this user. */
    private Optional<Boolean> worksIn(Path dataDirectory) {
        try {
            return Optional.of(Files.isSameFile(file("cwd"), dataDirectory));
        } catch (IOException hidden) {
            return Optional.empty();
        }
    }

    private Path file(String name) {
        return files.path("/proc/" + pid + "/" + name);
    }
}

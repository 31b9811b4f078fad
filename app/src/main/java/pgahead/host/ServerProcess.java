package pgahead.host;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.Stream;
import pgahead.common.LockFile;

/** A server's backend on this host, perhaps in a container. */
public record ServerProcess(long pid, SystemFiles files) {

    /**
     * Standbys and clones share a system identifier and often a path, so it takes the backend itself to prove the host:
     * a process with its id, working in the data directory of a server that started when this one says it did.
     */
    public static Optional<ServerProcess> find(
            long backendPid, Path dataDirectory, Instant started, SystemFiles files) {
        return files.processIds()
                .mapToObj(pid -> new ServerProcess(pid, files))
                .filter(process -> process.ownPid() == backendPid
                        && process.isIn(process.file("cwd"), dataDirectory)
                        && process.startedAt(started))
                .findFirst();
    }

    /** The path under which this process sees one of the server's. */
    public Optional<Path> pathOutside(Path inside) {
        Stream<Path> throughMounts = Mount.holding(inside, Mount.readAll(files, String.valueOf(pid))).stream()
                .flatMap(theirs -> {
                    Path onDevice =
                            Path.of(theirs.root()).resolve(theirs.point().relativize(inside));
                    return Mount.readAll(files).stream()
                            .filter(ours -> ours.deviceNumber().equals(theirs.deviceNumber())
                                    && onDevice.startsWith(ours.root()))
                            .map(ours ->
                                    ours.point().resolve(Path.of(ours.root()).relativize(onDevice)));
                });
        return Stream.concat(Stream.of(inside), throughMounts)
                .filter(candidate -> isIn(candidate, inside))
                .findFirst();
    }

    /** The bytes that all of the server's processes have had storage read, those that have ended included; empty where that is not counted. */
    public OptionalLong bytesReadByServer() {
        long postmaster = status("PPid:").orElse(0);
        return files.processIds()
                .filter(other -> other == postmaster
                        || new ServerProcess(other, files).status("PPid:").orElse(-1) == postmaster)
                .flatMap(other -> files.labelled("/proc/" + other + "/io", "read_bytes:").stream())
                .reduce(Long::sum);
    }

    /** Harmless and blocking filters look alike from outside. */
    public boolean hasSeccompFilter() {
        return status("Seccomp:").orElse(0) != 0;
    }

    public int userId() {
        return (int) status("Uid:").orElseThrow();
    }

    public int groupId() {
        return (int) status("Gid:").orElseThrow();
    }

    /** Empty if it has since been replaced, or lies in a container. */
    public Optional<Path> program() {
        try {
            Path program = file("exe").toRealPath();
            return Files.isSameFile(program, file("exe")) ? Optional.of(program) : Optional.empty();
        } catch (IOException hidden) {
            return Optional.empty();
        }
    }

    /** Such as {@code Max open files}, as {@code soft:hard}. */
    public String limit(String label) {
        return SystemFiles.read(file("limits"))
                .lines()
                .filter(line -> line.startsWith(label))
                .map(line -> String.join(
                        ":", SystemFiles.words(line.substring(label.length())).subList(0, 2)))
                .findFirst()
                .orElse("0:0");
    }

    /** The last of its ids is the one in its own namespace. */
    private long ownPid() {
        return SystemFiles.read(file("status"))
                .lines()
                .filter(line -> line.startsWith("NSpid:"))
                .mapToLong(line ->
                        SystemFiles.number(SystemFiles.words(line).getLast()).orElse(0))
                .findFirst()
                .orElse(pid);
    }

    private boolean isIn(Path ours, Path theirs) {
        try {
            return Files.isSameFile(ours, Path.of(file("root") + theirs.toString()));
        } catch (IOException hiddenOrOther) {
            return false;
        }
    }

    private boolean startedAt(Instant reported) {
        return LockFile.in(file("cwd"))
                .filter(lock -> lock.startedAt(reported.getEpochSecond()))
                .isPresent();
    }

    private OptionalLong status(String label) {
        return files.labelled("/proc/" + pid + "/status", label);
    }

    private Path file(String name) {
        return files.path("/proc/" + pid + "/" + name);
    }
}

package pgahead.postgres.datadir;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import pgahead.host.Mount;
import pgahead.host.SystemFiles;

/** One of a server's processes, as /proc shows it, also from outside its container. {@link ServerProcesses} finds them. */
public record ServerProcess(long pid, SystemFiles files) {

    /** A read that the process is waiting for. */
    public record Wait(String path, long offsetBytes) {}

    /** pread and preadv, which both take a descriptor first and an offset fourth. */
    private static final List<String> READ_CALLS =
            System.getProperty("os.arch", "").equals("aarch64") ? List.of("67", "69") : List.of("17", "295");

    /** epoll_wait and epoll_pwait, which take a timeout fourth. */
    private static final List<String> EVENT_CALLS =
            System.getProperty("os.arch", "").equals("aarch64") ? List.of("22") : List.of("232", "281");

    static Stream<ServerProcess> all(SystemFiles files) {
        return files.processIds().mapToObj(pid -> new ServerProcess(pid, files));
    }

    /** Empty if its directory is hidden from this user, or it has ended. */
    public Optional<Boolean> worksIn(Path directory) {
        try {
            return Optional.of(Files.isSameFile(workingDirectory(), directory));
        } catch (IOException hidden) {
            return Optional.empty();
        }
    }

    /** A server's processes all work in its data directory. */
    public Path workingDirectory() {
        return file("cwd");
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
        return ownIo("syscr:");
    }

    /** The bytes that its reading calls have returned. */
    public OptionalLong bytesReturnedByReads() {
        return ownIo("rchar:");
    }

    /** The bytes that it has had storage read. */
    public OptionalLong bytesReadFromDisk() {
        return ownIo("read_bytes:");
    }

    /** How often it has had to wait, for anything but a processor. */
    public OptionalLong sleeps() {
        return status("voluntary_ctxt_switches:");
    }

    /** The process's own file would add the children that it has reaped, such as restore_command. */
    private OptionalLong ownIo(String label) {
        return SystemFiles.labelled(file("task/" + pid + "/io"), label);
    }

    /** Empty if it is not set, or hidden from this user. */
    public Optional<String> variable(String name) {
        return Stream.of(SystemFiles.read(file("environ")).split("\0", -1))
                .filter(entry -> entry.startsWith(name + "="))
                .map(entry -> entry.substring(name.length() + 1))
                .findFirst();
    }

    /** Whether its paths mean other files than ours, as in a container, and this user may look into them. */
    public boolean hasOwnRoot() {
        return Files.isDirectory(file("root")) && !DataDirectory.isSame(file("root"), files.root());
    }

    /** Whether {@link #children} is cheap. */
    public boolean listsChildren() {
        return Files.exists(file("task/" + pid + "/children"));
    }

    /** Empty while it runs, and without the right to trace it. Looking does not stop it. */
    public Optional<Wait> awaitedRead() {
        return awaitedRead(SystemFiles.read(file("syscall")), this::pathOf);
    }

    /** From the text of its file {@code syscall}. */
    public static Optional<Wait> awaitedRead(String syscall, UnaryOperator<String> pathOfDescriptor) {
        String[] call = syscall.split(" ", 6);
        return call.length > 5 && READ_CALLS.contains(call[0])
                ? Optional.of(new Wait(pathOfDescriptor.apply(Long.toString(hex(call[1]))), hex(call[4])))
                : Optional.empty();
    }

    /** From the text of its file {@code syscall}: whether it waits for its client or a lock, or has ended. */
    public static boolean waitsWithoutTimeout(String syscall) {
        String[] call = syscall.split(" ", 6);
        return syscall.isEmpty() || (call.length > 5 && EVENT_CALLS.contains(call[0]) && (int) hex(call[4]) == -1);
    }

    /** Whether this user may see which read it waits for. */
    public boolean showsReads() {
        return !SystemFiles.read(file("syscall")).isEmpty();
    }

    /** The ids of the processes that it has started. Not every kernel lists them. */
    public List<Long> children() {
        Path list = file("task/" + pid + "/children");
        return Files.exists(list)
                ? SystemFiles.words(SystemFiles.read(list)).stream()
                        .flatMapToLong(word -> SystemFiles.number(word).stream())
                        .boxed()
                        .toList()
                : all(files)
                        .filter(other -> other.parent().equals(this))
                        .map(ServerProcess::pid)
                        .toList();
    }

    /** The relation's file that it knows by this path, which is another inside a container. */
    public Optional<RelationFile> relationFileAt(String path, ClusterFiles cluster) throws IOException {
        return cluster.filesThatMayBe(path).stream()
                .filter(candidate -> DataDirectory.isSame(cluster.pathOf(candidate), Path.of(file("root") + path)))
                .findFirst();
    }

    /** The path under which this process sees one of the server's. */
    public Optional<Path> pathOutside(Path inside) {
        return Stream.concat(Stream.of(inside), Mount.pathsOutside(inside, pid, files))
                .filter(candidate -> DataDirectory.isSame(candidate, seenFromOutside(inside)))
                .findFirst();
    }

    /** The bytes that all of the server's processes have had storage read, those that have ended included; empty where that is not counted. */
    public OptionalLong bytesReadByServer() {
        ServerProcess postmaster = parent();
        return all(files)
                .filter(other -> other.equals(postmaster) || other.parent().equals(postmaster))
                .flatMapToLong(other -> SystemFiles.labelled(other.file("io"), "read_bytes:").stream())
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
    long ownPid() {
        return SystemFiles.read(file("status"))
                .lines()
                .filter(line -> line.startsWith("NSpid:"))
                .mapToLong(line ->
                        SystemFiles.number(SystemFiles.words(line).getLast()).orElse(0))
                .findFirst()
                .orElse(pid);
    }

    /** A process that has ended keeps its name until it is reaped. */
    public boolean isPostgres() {
        return List.of("postgres", "postmaster").contains(SystemFiles.read(file("comm")))
                && !SystemFiles.read(file("status")).contains("(zombie)");
    }

    public ServerProcess parent() {
        return new ServerProcess(status("PPid:").orElse(-1), files);
    }

    /** Leads to what it knows by this path, also inside a container. */
    public Path seenFromOutside(Path inside) {
        return Path.of(file("root") + inside.toString());
    }

    /** Its {@code -D}, which any user may see. */
    Optional<Path> namedDataDirectory() {
        return Stream.of(SystemFiles.read(file("cmdline")).split("\0", -1))
                .dropWhile(argument -> !argument.equals("-D"))
                .skip(1)
                .findFirst()
                .filter(argument -> argument.startsWith("/"))
                .map(Path::of);
    }

    private static long hex(String word) {
        return Long.parseUnsignedLong(word.substring("0x".length()), 16);
    }

    private OptionalLong status(String label) {
        return files.labelled("/proc/" + pid + "/status", label);
    }

    /** One of its files in /proc. */
    public Path file(String name) {
        return files.path("/proc/" + pid + "/" + name);
    }
}

package pgahead.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import pgahead.cli.Launcher.Ended;
import pgahead.postgres.scratch.ScratchCluster;
import pgahead.postgres.scratch.Servers;
import pgahead.testkit.PageCache;
import pgahead.util.Units;
import tools.jackson.databind.json.JsonMapper;

/** One command, set up to run in a directory of its own, whose name has a space and an accent. */
final class Trial implements AutoCloseable {
    static final List<String> COMMANDS = List.of(
            "tune",
            "sweep",
            "ipc",
            "prove",
            "apply",
            "index follow",
            "wal inspect",
            "wal follow",
            "warm status",
            "warm save",
            "warm load",
            "warm evict",
            "report");

    /** What the output file holds beforehand. */
    static final String EARLIER = "an earlier result";

    private static final Path SAVED = Path.of("src/test/resources/pgahead/result/tune-format-1.json");

    final String command;
    final Path home = Files.createTempDirectory(Servers.PARENT, "pgahead-trial");
    final Path work = Files.createDirectory(home.resolve("répertoire de travail"));
    final Path output = work.resolve("résultat 1");
    private final Path cluster = work.resolve("grappe é");
    private final ScratchCluster server;

    Trial(String command, ScratchCluster server) throws IOException {
        this.command = command;
        this.server = server;
    }

    /** Apart from construction, so that a disk can be mounted first. */
    void furnish() throws Exception {
        Files.writeString(output, EARLIER);
        Files.copy(SAVED, work.resolve("tune.json"));
        if (command.startsWith("wa") || follows()) {
            Launcher.output("cp", "-R", "../packaging/rehearsal/cluster", cluster.toString());
            Files.write(cluster.resolve("base/5/16384"), new byte[3000 * Units.BLOCK_BYTES]);
            try (Stream<Path> tree = Files.walk(cluster)) {
                for (Path file : tree.filter(Files::isRegularFile).toList()) {
                    if (file.endsWith("16384") || file.toString().endsWith(".gz")) {
                        PageCache.evict(file);
                    }
                }
            }
        }
        Launcher.output("chmod", "-R", "a+rwX", home.toString());
    }

    /** Whether it runs long enough to be caught in the middle. */
    boolean isLong() {
        return List.of("tune", "sweep", "ipc", "prove", "warm load").contains(command) || follows();
    }

    boolean follows() {
        return command.endsWith(" follow");
    }

    Launcher start(List<String> wrapper) throws IOException {
        return start(Launcher.SCRIPT, wrapper);
    }

    Launcher start(Path script, List<String> wrapper) throws IOException {
        String relation = "1663/5/16384";
        List<Object> options = switch (command) {
            case "tune" -> List.of(work, "--time", "1s", "--size", "16MB", "--pg-version", 18, "--save", output);
            case "sweep" ->
                List.of(
                        work,
                        "--size",
                        "8MB",
                        "--pattern",
                        "random",
                        "--fraction",
                        "25%",
                        "--depth",
                        4,
                        "--runs",
                        5,
                        "--work",
                        "100us",
                        "--save",
                        output);
            case "ipc" -> List.of("--time", "1s", "--save", output);
            case "prove" ->
                List.of(
                        work,
                        "--time",
                        "4s",
                        "--size",
                        "8MB",
                        "--pg-bin",
                        Servers.newest().bin(),
                        "--profile",
                        work.resolve("tune.json"),
                        "--save",
                        output);
            case "apply" ->
                List.of(
                        work.resolve("tune.json"),
                        "-d",
                        server.connectionString(),
                        "--yes",
                        "--undo-dir",
                        work.resolve("undo"));
            case "wal inspect" -> List.of(cluster, "--save", output);
            case "wal follow" -> List.of("-D", cluster, "--status-interval", "1s");
            case "index follow" -> List.of("-D", cluster, "--relation", relation);
            case "warm status" -> List.of("-D", cluster, "--save", output);
            case "warm save" -> List.of(output, "-D", cluster);
            case "warm load" -> List.of("--relation", relation, "-D", cluster, "--max-throughput", "32MB");
            case "warm evict" -> List.of("--relation", relation, "-D", cluster, "--yes");
            default -> List.of(work.resolve("tune.json"), "-o", output);
        };
        return new Launcher(
                script,
                wrapper,
                Stream.concat(Stream.of(command.split(" ", -1)), options.stream())
                        .toArray());
    }

    /** The follower has no end of its own, and a proof's is hundreds of restarts away: both are ended once at work. */
    Ended finish(Launcher running) throws Exception {
        if (follows() || command.equals("prove")) {
            while (running.process.isAlive()
                    && !running.errSoFar()
                            .matches(
                                    "(?s).*( prefetched|learned nothing|cannot read|trying again|: searching|: confirming).*")) {
                Thread.sleep(20);
            }
            Stream.concat(running.process.descendants(), Stream.of(running.process.toHandle()))
                    .filter(process -> process.info().command().orElse("").endsWith("/java"))
                    .forEach(ProcessHandle::destroy);
        }
        return running.await();
    }

    /** So short a measurement, beside others, may also be untrusted. A proof that is ended saves what it has. */
    void assertSucceeded(Ended ended) throws Exception {
        assertThat(ended.status())
                .as(ended.err())
                .isIn(
                        command.equals("prove")
                                ? List.of(143)
                                : isLong() && !command.startsWith("wa") && !follows() ? List.of(0, 3) : List.of(0));
        assertResultOrClearError(ended);
        assertThat(writesOutput() && holdsEarlier())
                .as("no result was saved: " + ended.err())
                .isFalse();
    }

    void assertResultOrClearError(Ended ended) throws Exception {
        assertThat(ended.err()).doesNotContain("\tat ", "Exception", "unexpected", "Error:");
        assertThat(ended.status()).as(ended.err()).isIn(0, 1, 2, 3, 130, 137, 143);
        if (ended.status() == 1 || ended.status() == 2) {
            assertThat(ended.err()).contains("pgahead: ");
        }
        assertThat(ended.status() == 0 && writesOutput() && holdsEarlier())
                .as("claims a result that it did not save")
                .isFalse();
    }

    /** The output is the earlier one or a whole new one, and there is nothing else. */
    void assertNothingLostOrLeft() throws Exception {
        try (Stream<Path> entries = Files.list(work)) {
            assertThat(entries.map(entry -> entry.getFileName().toString()))
                    .isSubsetOf("résultat 1", "tune.json", "grappe é", "undo");
        }
        assertThat(ProcessHandle.allProcesses())
                .noneMatch(process ->
                        process.info().commandLine().orElse("").contains(home.toString()) || worksHere(process));
        if (!holdsEarlier()) {
            switch (command) {
                case "report" -> assertThat(Files.readString(output)).endsWith("</html>\n");
                case "warm save" ->
                    assertThat(Launcher.call("warm", "load", output, "-D", cluster)
                                    .status())
                            .isZero();
                default ->
                    assertThat(new JsonMapper().readTree(output).get("command").asString())
                            .isEqualTo(command);
            }
        }
    }

    @Override
    public void close() throws IOException {
        new ProcessBuilder("rm", "-rf", "--one-file-system", home.toString())
                .start()
                .onExit()
                .join();
    }

    private boolean worksHere(ProcessHandle process) {
        try {
            return Files.readSymbolicLink(Path.of("/proc/" + process.pid() + "/cwd"))
                    .startsWith(home);
        } catch (IOException gone) {
            return false;
        }
    }

    boolean writes() {
        return writesOutput() || command.equals("apply");
    }

    private boolean writesOutput() {
        return !List.of("apply", "warm load", "warm evict").contains(command) && !follows();
    }

    private boolean holdsEarlier() throws IOException {
        return Arrays.equals(Files.readAllBytes(output), EARLIER.getBytes(StandardCharsets.UTF_8));
    }
}

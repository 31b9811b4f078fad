package pgahead.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import pgahead.cli.Launcher.Ended;
import pgahead.postgres.scratch.ScratchCluster;
import pgahead.postgres.scratch.Servers;
import pgahead.testkit.PageCache;
import pgahead.util.Units;
import tools.jackson.databind.json.JsonMapper;

/** One command, set up to run in a directory of its own, whose name has a space and an accent. */
final class Trial implements AutoCloseable {
    /** A command that is to be stopped in the middle gets so much work that no machine finishes it first. */
    enum Length {
        BRIEF,
        ENDLESS
    }

    /** What the output file holds beforehand. */
    static final String EARLIER = "an earlier result";

    private static final Path SAVED = Path.of("src/test/resources/pgahead/result/tune-format-1.json");

    private static final Pattern DISTURBED = Pattern.compile("Other processes were using the device|drifted from");

    final String command;
    final Path home = Files.createTempDirectory(Servers.PARENT, "pgahead-trial");
    final Path work = Files.createDirectory(home.resolve("répertoire de travail"));
    final Path output = work.resolve("résultat 1");
    private final Path cluster = work.resolve("grappe é");
    private final ScratchCluster server;
    private final List<Process> started = new ArrayList<>();

    Trial(String command, ScratchCluster server) throws IOException {
        this.command = command;
        this.server = server;
    }

    /** Apart from construction, so that a disk can be mounted first. */
    void furnish() throws Exception {
        Files.writeString(output, EARLIER);
        Files.copy(SAVED, work.resolve("tune.json"));
        if (command.matches("agent|(wal|warm|index) .*")) {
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

    boolean follows() {
        return command.equals("agent") || command.endsWith(" follow");
    }

    Launcher start(List<String> wrapper) throws IOException {
        return start(Launcher.SCRIPT, wrapper, Length.BRIEF);
    }

    /** Returns once it is at work. */
    Launcher startEndless(List<String> wrapper) throws Exception {
        Launcher running = start(Launcher.SCRIPT, wrapper, Length.ENDLESS);
        awaitWork(running);
        assertThat(running.process.isAlive()).as(running.errSoFar()).isTrue();
        return running;
    }

    Launcher start(Path script, List<String> wrapper, Length length) throws IOException {
        boolean endless = length == Length.ENDLESS;
        String time = endless ? "1h" : "1s";
        String relation = "1663/5/16384";
        List<Object> options = switch (command) {
            case "watch" -> List.of("-d", server.connectionString(), "--time", time, "--save", output);
            case "tune" -> List.of(work, "--time", time, "--size", "16MB", "--pg-version", 18, "--save", output);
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
                        endless ? 1000 : 1,
                        "--work",
                        endless ? "1ms" : "1us",
                        "--save",
                        output);
            case "ipc" -> List.of("--time", time, "--save", output);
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
            case "index follow" -> List.of("-D", cluster, "--relation", relation, "--memory", "8MB");
            case "agent" -> List.of("-D", cluster, "--state-dir", home.resolve("état " + started.size()));
            case "warm status" -> List.of("-D", cluster, "--save", output);
            case "warm save" -> List.of(output, "-D", cluster);
            case "warm load" ->
                List.of("--relation", relation, "-D", cluster, "--max-throughput", endless ? "2MB" : "1GB");
            case "warm evict" -> List.of("--relation", relation, "-D", cluster, "--yes");
            case "report" -> List.of(work.resolve("tune.json"), "-o", output);
            default -> throw new AssertionError("give " + command + " its options here");
        };
        Launcher running = new Launcher(
                script,
                wrapper,
                Stream.concat(Stream.of(command.split(" ", -1)), options.stream())
                        .toArray());
        started.add(running.process);
        return running;
    }

    /** The follower has no end of its own, and a proof's is hundreds of restarts away: both are ended once at work. */
    Ended finish(Launcher running) throws Exception {
        if (follows() || command.equals("prove")) {
            awaitWork(running);
            running.process.destroy();
        }
        return running.await();
    }

    private void awaitWork(Launcher running) throws Exception {
        String sign = switch (command) {
            case "prove" -> ": searching|: confirming";
            case "wal follow", "index follow" -> " prefetched|learned nothing|cannot read|trying again";
            case "agent" -> "history: ";
            default -> "%";
        };
        while (running.process.isAlive()
                && !Pattern.compile(sign).matcher(running.errSoFar()).find()) {
            Thread.sleep(20);
        }
    }

    /** For a run that {@link #finish} has ended. A proof that is ended saves what it has. */
    void assertSucceeded(Ended ended) throws Exception {
        assertEnded(ended, statusOfSuccess(ended), "");
        assertThat(writesOutput() && holdsEarlier())
                .as("no result was saved: " + ended.err())
                .isFalse();
    }

    private int statusOfSuccess(Ended ended) {
        if (command.equals("prove")) {
            return 143;
        }
        // Other tests load the same disk, and tune must then say so. No other reason for distrust is excused.
        return command.equals("tune")
                        && DISTURBED.matcher(ended.out() + ended.err()).find()
                        && !ended.out().contains("random_page_cost")
                ? 3
                : 0;
    }

    /** {@code words} is a regular expression. */
    void assertEnded(Ended ended, int status, String words) {
        assertThat(ended.status()).as(ended.err()).isEqualTo(status);
        assertThat(ended.err()).containsPattern(words).doesNotContain("\tat ", "Exception", "unexpected", "Error:");
    }

    void assertKeptTheEarlierResult() throws IOException {
        assertThat(output).hasContent(EARLIER);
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
        // After a failed assertion, an endless run would go on.
        started.forEach(Process::destroy);
        started.forEach(process -> process.onExit().join());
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

    private boolean writesOutput() {
        return !List.of("apply", "warm load", "warm evict").contains(command) && !follows();
    }

    private boolean holdsEarlier() throws IOException {
        return Arrays.equals(Files.readAllBytes(output), EARLIER.getBytes(StandardCharsets.UTF_8));
    }
}

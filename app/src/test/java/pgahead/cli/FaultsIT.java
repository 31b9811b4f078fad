package pgahead.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import pgahead.cli.Launcher.Ended;
import pgahead.linux.Linux;
import pgahead.postgres.client.Session;
import pgahead.postgres.scratch.ScratchCluster;
import pgahead.postgres.scratch.Servers;
import pgahead.testkit.Needs;
import pgahead.testkit.Seccomp;
import pgahead.util.Units;

/** Every command under every fault ends in a result or a clear error, with nothing lost and nothing left behind. */
class FaultsIT {
    enum Fault {
        FULL_DISK,
        DEVICE_ERROR,
        SIGINT,
        SIGTERM,
        SIGKILL,
        CLOSED_PIPE,
        FEW_DESCRIPTORS,
        LITTLE_MEMORY,
        UNPRIVILEGED_WITHOUT_IO_URING,
        TWO_AT_ONCE_WITH_DECIMAL_COMMAS
    }

    private static ScratchCluster server;
    private static Path publicCopy;

    @BeforeAll
    static void prepare() throws Exception {
        Needs.that(Linux.userId() == 0, "root, to mount small disks and to become another user");
        // The saved result that is applied to it is of this version.
        server = Servers.cluster(18);
        server.start("fsync = off\n");
        // The checkout may be closed to other users.
        Launcher.run("--version");
        publicCopy = Files.createTempDirectory(Servers.PARENT, "pgahead-copy");
        Launcher.output(
                "sh",
                "-c",
                "cd .. && cp -a --parents pgahead scripts pom.xml */pom.xml */src/main app/target/pgahead-app* app/target/lib \"$0\" && chmod -R a+rX \"$0\"",
                publicCopy.toString());
    }

    @AfterAll
    static void cleanUp() throws Exception {
        if (server != null) {
            server.close();
            Launcher.output("rm", "-rf", publicCopy.toString());
        }
    }

    static Stream<Arguments> everyPair() {
        return Stream.of(Fault.values())
                .flatMap(fault -> Trial.COMMANDS.stream().map(command -> Arguments.of(fault, command)));
    }

    @ParameterizedTest
    @MethodSource("everyPair")
    @Execution(ExecutionMode.CONCURRENT)
    void endsWell(Fault fault, String command) throws Exception {
        // Those of apply share a server.
        synchronized (command.equals("apply") ? FaultsIT.class : new Object()) {
            try (Trial trial = new Trial(command, server)) {
                switch (fault) {
                    case FULL_DISK, DEVICE_ERROR -> onOwnDisk(trial, fault);
                    default -> {
                        trial.furnish();
                        run(trial, fault);
                        trial.assertNothingLostOrLeft();
                        assertApplyCanBeUndone(trial);
                    }
                }
            }
        }
    }

    private static void run(Trial trial, Fault fault) throws Exception {
        switch (fault) {
            case SIGINT, SIGTERM, SIGKILL -> signal(trial, fault);
            case CLOSED_PIPE -> {
                Ended ended = trial.finish(
                        trial.start(List.of("bash", "-c", "exec > >(true) && { wait $!; true; } && exec \"$@\"", "-")));
                trial.assertResultOrClearError(ended);
                assertThat(ended.status() != 0 || trial.command.equals("report") || trial.follows())
                        .as("says that its result was lost")
                        .isTrue();
            }
            case FEW_DESCRIPTORS -> {
                trial.start(List.of("prlimit", "--nofile=63", "--")).await().assertFailed(1, "raise ulimit -n");
                trial.assertResultOrClearError(trial.finish(trial.start(List.of("prlimit", "--nofile=64", "--"))));
            }
            case LITTLE_MEMORY ->
                trial.assertResultOrClearError(trial.finish(trial.start(List.of(
                        "prlimit",
                        "--as=" + 1200 * Units.MB,
                        "--",
                        "env",
                        "PGAHEAD_JAVA_OPTIONS=-Xmx24m -XX:TieredStopAtLevel=1"))));
            case UNPRIVILEGED_WITHOUT_IO_URING -> {
                FutureTask<Launcher> starting = new FutureTask<>(() -> {
                    Seccomp.denyIoUringToThisThread();
                    return trial.start(
                            publicCopy.resolve("pgahead"),
                            List.of(
                                    "setpriv",
                                    "--reuid=65534",
                                    "--regid=65534",
                                    "--clear-groups",
                                    "env",
                                    "-C",
                                    "/",
                                    "HOME=/nonexistent"));
                });
                Thread.ofPlatform().start(starting);
                trial.assertSucceeded(trial.finish(starting.get()));
            }
            default -> {
                List<String> german = List.of(
                        "env",
                        "LC_ALL=de_DE.UTF-8",
                        "PGAHEAD_JAVA_OPTIONS=-Duser.language=de -Duser.country=DE -XX:TieredStopAtLevel=1");
                List<Ended> both = new ArrayList<>();
                for (Launcher running : List.of(trial.start(german), trial.start(german))) {
                    both.add(trial.finish(running));
                    trial.assertResultOrClearError(both.getLast());
                    assertThat(both.getLast().out()).doesNotContainPattern("\\d,\\d\\d?\\b");
                }
                // Only apply turns a second run away.
                both.sort(Comparator.comparingInt(Ended::status));
                trial.assertSucceeded(trial.command.equals("apply") ? both.getFirst() : both.getLast());
            }
        }
    }

    private static void signal(Trial trial, Fault fault) throws Exception {
        Launcher running = trial.start(List.of("env", "--default-signal=INT"));
        awaitWork(trial, running);
        new ProcessBuilder("bash", "-c", "kill -" + fault + " " + running.process.pid())
                .start()
                .waitFor();
        trial.assertResultOrClearError(running.await());
        if (fault == Fault.SIGKILL && (trial.command.equals("prove") || !trial.isLong())) {
            // A scratch cluster or a half-written file outlasts this signal, until the next run.
            trial.assertSucceeded(trial.finish(trial.start(List.of())));
        }
    }

    /** A short command is caught wherever it happens to be. */
    private static void awaitWork(Trial trial, Launcher running) throws Exception {
        if (trial.isLong()) {
            running.awaitProgress("pgahead: ");
        }
        Thread.sleep(trial.isLong() ? 150 : 500);
    }

    /** ext4 on a loop device, which fails every request once its file has been cut short. */
    private static void onOwnDisk(Trial trial, Fault fault) throws Exception {
        String image = trial.home.resolve("image").toString();
        Launcher.output(
                "mkfs.ext4",
                "-q",
                "-m0",
                "-O",
                "^has_journal",
                "-E",
                "nodiscard",
                image,
                fault == Fault.FULL_DISK ? "40M" : "3G");
        String device = Launcher.output("losetup", "--find", "--show", image);
        try (Session.Cleanup _ = () -> new ProcessBuilder(
                        "sh", "-c", "umount -l \"$0\"; losetup -d \"$1\"", trial.work.toString(), device)
                .start()
                .onExit()
                .join()) {
            Launcher.output("mount", "-o", "errors=continue", device, trial.work.toString());
            Files.delete(trial.work.resolve("lost+found"));
            trial.furnish();
            if (fault == Fault.FULL_DISK) {
                Path filler = trial.work.resolve("filler");
                Launcher.output(
                        "sh",
                        "-c",
                        "sync -f \"$1\"; for size in 1024 64 1; do dd if=/dev/zero bs=${size}k >>\"$0\"; sync -f \"$1\"; done; true",
                        filler.toString(),
                        trial.work.toString());
                Ended ended = trial.finish(trial.start(List.of()));
                if (trial.writes()) {
                    trial.assertResultOrClearError(ended);
                    assertThat(ended.status()).as(ended.err()).isNotZero();
                    assertThat(ended.err()).containsPattern("No space|free space");
                } else {
                    trial.assertSucceeded(ended);
                }
                Files.delete(filler);
                trial.assertNothingLostOrLeft();
            } else {
                boolean midRun = trial.isLong() && !trial.follows();
                Launcher running = midRun ? trial.start(List.of()) : null;
                if (midRun) {
                    awaitWork(trial, running);
                }
                // Cutting the file can take longer than a short command has left to run.
                String cut = "truncate -s 0 \"$0\" && losetup -c \"$1\"";
                Launcher.output(
                        "sh",
                        "-c",
                        midRun ? "kill -STOP $2; " + cut + "; kill -CONT $2" : cut,
                        image,
                        device,
                        midRun ? String.valueOf(running.process.pid()) : "");
                Ended ended = trial.finish(midRun ? running : trial.start(List.of()));
                trial.assertResultOrClearError(ended);
                // Evicting needs no device, and the follower outlasts any error.
                assertThat(ended.status() == 0)
                        .as(ended.err())
                        .isEqualTo(trial.command.equals("warm evict") || trial.follows());
                if (!trial.command.equals("warm evict")) {
                    assertThat(ended.err()).containsPattern("(?i)Input/output error|Read-only file system");
                }
            }
            assertApplyCanBeUndone(trial);
        }
    }

    /** Whatever apply had changed by then, it had recorded first. */
    private static void assertApplyCanBeUndone(Trial trial) throws Exception {
        if (trial.command.equals("apply")) {
            Launcher.call(
                    "apply",
                    "--undo",
                    "--yes",
                    "-d",
                    server.connectionString(),
                    "--undo-dir",
                    trial.work.resolve("undo"));
            assertThat(Files.readAllLines(server.dataDirectory().resolve("postgresql.auto.conf")))
                    .allMatch(line -> line.startsWith("#"));
        }
    }
}

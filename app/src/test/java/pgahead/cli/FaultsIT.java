package pgahead.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import pgahead.cli.Launcher.Ended;
import pgahead.linux.Linux;
import pgahead.postgres.scratch.ScratchCluster;
import pgahead.postgres.scratch.Servers;
import pgahead.testkit.Needs;
import pgahead.testkit.Seccomp;
import pgahead.util.Units;

/**
 * A fault ends in one known status and message, with nothing lost and nothing left behind. Every command meets all the hardships
 * that it must work through. Each other fault is paired with one command for each thing that it can break: a scratch file, a scratch
 * cluster, a child process, a follower's loop, an undo record or a saved result.
 */
@Execution(ExecutionMode.CONCURRENT)
class FaultsIT {
    private static final String DEVICE_ERROR = "(?i)Input/output error|Read-only file system";

    /** Another user, few descriptors, little memory and decimal commas. */
    private static final List<String> HARDSHIPS = List.of(
            "setpriv",
            "--reuid=65534",
            "--regid=65534",
            "--clear-groups",
            "prlimit",
            "--nofile=64",
            "--as=" + 4 * Units.GB,
            "env",
            "-C",
            "/",
            "HOME=/nonexistent",
            "LC_ALL=de_DE.UTF-8",
            "PGAHEAD_JAVA_OPTIONS=-Xmx24m -Duser.language=de -Duser.country=DE -XX:TieredStopAtLevel=1");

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

    /** From the command line itself, so that a new command cannot be forgotten. */
    static Stream<String> everyCommand() {
        return Main.commandLine(_ -> true).getSubcommands().entrySet().stream()
                .flatMap(command -> command.getValue().getSubcommands().isEmpty()
                        ? Stream.of(command.getKey())
                        : command.getValue().getSubcommands().keySet().stream()
                                .map(second -> command.getKey() + " " + second));
    }

    @ParameterizedTest
    @MethodSource("everyCommand")
    void worksUnderEveryHardshipWithoutIoUringAndTwiceAtOnce(String command) throws Exception {
        inTrial(command, trial -> {
            // apply turns a second run away, as ApplyFaultsIT shows.
            int runs = command.equals("apply") ? 1 : 2;
            FutureTask<List<Launcher>> starting = new FutureTask<>(() -> {
                Seccomp.denyIoUringToThisThread();
                List<Launcher> started = new ArrayList<>();
                while (started.size() < runs) {
                    started.add(trial.start(publicCopy.resolve("pgahead"), HARDSHIPS, Trial.Length.BRIEF));
                }
                return started;
            });
            Thread.ofPlatform().start(starting);
            for (Launcher running : starting.get()) {
                Ended ended = trial.finish(running);
                trial.assertSucceeded(ended);
                assertThat(ended.out()).doesNotContainPattern("\\d,\\d\\d?\\b");
            }
        });
    }

    @Test
    void saysWhenThereAreTooFewDescriptorsToStart() throws Exception {
        new Launcher(List.of("prlimit", "--nofile=63", "--"), "tune").await().assertFailed(1, "raise ulimit -n");
    }

    /** Each needs a gigabyte of addresses beside the JVM's own. */
    @ParameterizedTest
    @CsvSource({"tune, cannot map memory", "warm save, cannot map memory", "ipc, the second process ended early"})
    void saysWhenThereAreTooFewAddresses(String command, String words) throws Exception {
        inTrial(command, trial -> {
            List<String> limit = List.of("prlimit", "--as=" + 1200 * Units.MB, "env", "PGAHEAD_JAVA_OPTIONS=-Xmx24m");
            trial.assertEnded(trial.start(limit).await(), 1, words);
            trial.assertKeptTheEarlierResult();
        });
    }

    @ParameterizedTest
    @CsvSource({
        "watch, TERM, 0",
        "tune, TERM, 143",
        "sweep, INT, 130",
        "sweep, KILL, 137",
        "ipc, INT, 130",
        "ipc, KILL, 137",
        "prove, INT, 130",
        "prove, KILL, 137",
        "index follow, INT, 0",
        "wal follow, INT, 0",
        "warm load, TERM, 143"
    })
    void endsOnASignal(String command, String signal, int status) throws Exception {
        inTrial(command, trial -> {
            Launcher running = trial.startEndless(List.of("env", "--default-signal=INT"));
            Launcher.output("bash", "-c", "kill -" + signal + " " + running.process.pid());
            trial.assertEnded(running.await(), status, "");
            if (signal.equals("KILL") && command.equals("prove")) {
                // A scratch cluster outlasts this signal, until the next run.
                trial.assertSucceeded(trial.finish(trial.start(List.of())));
            }
        });
    }

    /** The signal comes when the new file is about to take its name. */
    @ParameterizedTest
    @ValueSource(strings = {"apply", "wal inspect", "warm save", "report"})
    void keepsTheEarlierFileWhenKilledWhileSaving(String command) throws Exception {
        inTrial(command, trial -> {
            List<String> killing = List.of(
                    "strace",
                    "-D",
                    "-f",
                    "-o",
                    "/dev/null",
                    "--trace=/^rename",
                    "--inject=/^rename:error=EIO:signal=KILL");
            trial.assertEnded(trial.start(killing).await(), 137, "");
            trial.assertKeptTheEarlierResult();
            assertServerUnchangedBy(trial);
            // The draft outlasts the signal, until the next run.
            trial.assertSucceeded(trial.start(List.of()).await());
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {"watch", "sweep", "apply", "wal inspect", "warm load"})
    void saysThatAClosedPipeLostItsResult(String command) throws Exception {
        inTrial(command, trial -> {
            List<String> closing = List.of("bash", "-c", "exec > >(true) && { wait $!; true; } && exec \"$@\"", "-");
            trial.assertEnded(trial.start(closing).await(), 1, "could not be written to standard output");
        });
    }

    @ParameterizedTest
    @CsvSource({
        "watch, 1, No space",
        "tune, 2, free space",
        "sweep, 2, free space",
        "prove, 2, free space",
        "apply, 1, No space",
        "warm save, 1, No space",
        "report, 1, No space",
        "wal follow, 0, prefetched"
    })
    void meetsAFullDisk(String command, int status, String words) throws Exception {
        onOwnDisk(command, "40M", (trial, _) -> {
            Path filler = trial.work.resolve("filler");
            Launcher.output(
                    "sh",
                    "-c",
                    "sync -f \"$1\"; for size in 1024 64 1; do dd if=/dev/zero bs=${size}k >>\"$0\"; sync -f \"$1\"; done; true",
                    filler.toString(),
                    trial.work.toString());
            trial.assertEnded(trial.finish(trial.start(List.of())), status, words);
            Files.delete(filler);
            trial.assertKeptTheEarlierResult();
            trial.assertNothingLostOrLeft();
            assertServerUnchangedBy(trial);
        });
    }

    /** A follower outlasts any error. */
    @ParameterizedTest
    @CsvSource({"apply, 1", "wal inspect, 1", "warm save, 1", "index follow, 0", "wal follow, 0"})
    void meetsADeviceThatHasFailed(String command, int status) throws Exception {
        onOwnDisk(command, "3G", (trial, disk) -> {
            disk.fail();
            trial.assertEnded(trial.finish(trial.start(List.of())), status, DEVICE_ERROR);
            assertServerUnchangedBy(trial);
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {"tune", "sweep", "prove", "warm load"})
    void meetsADeviceThatFailsMeanwhile(String command) throws Exception {
        onOwnDisk(command, "3G", (trial, disk) -> {
            Launcher running = trial.startEndless(List.of());
            // So that it cannot get to its end while the device is being broken.
            Launcher.output("sh", "-c", "kill -STOP " + running.process.pid());
            disk.fail();
            Launcher.output("sh", "-c", "kill -CONT " + running.process.pid());
            trial.assertEnded(running.await(), 1, DEVICE_ERROR);
        });
    }

    private interface Steps {
        void take(Trial trial) throws Exception;
    }

    private interface StepsOnDisk {
        void take(Trial trial, LoopDisk disk) throws Exception;
    }

    private static void inTrial(String command, Steps steps) throws Exception {
        inEmptyTrial(command, trial -> {
            trial.furnish();
            steps.take(trial);
            trial.assertNothingLostOrLeft();
            if (command.equals("apply")) {
                Ended undone = Launcher.call(
                        "apply",
                        "--undo",
                        "--yes",
                        "-d",
                        server.connectionString(),
                        "--undo-dir",
                        trial.work.resolve("undo"));
                trial.assertEnded(undone, 0, "");
                assertServerUnchangedBy(trial);
            }
        });
    }

    private static void onOwnDisk(String command, String size, StepsOnDisk steps) throws Exception {
        inEmptyTrial(command, trial -> {
            try (LoopDisk disk = new LoopDisk(trial.home.resolve("image"), size, trial.work)) {
                trial.furnish();
                steps.take(trial, disk);
            }
        });
    }

    private static void inEmptyTrial(String command, Steps steps) throws Exception {
        // Those of apply share a server's settings.
        synchronized (command.equals("apply") ? FaultsIT.class : new Object()) {
            try (Trial trial = new Trial(command, server)) {
                steps.take(trial);
            }
        }
    }

    private static void assertServerUnchangedBy(Trial trial) throws IOException {
        if (trial.command.equals("apply")) {
            assertThat(Files.readAllLines(server.dataDirectory().resolve("postgresql.auto.conf")))
                    .allMatch(line -> line.startsWith("#"));
        }
    }
}

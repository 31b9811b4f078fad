package pgahead.linux;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import java.io.File;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;

/**
 * A program that runs under a {@link Confinement}. The kernel confines a thread and whatever that starts, so each gets a thread of
 * its own, which stays until the program ends: a signal that is asked for on the parent's death comes when the parent thread ends.
 * That thread calls {@code posix_spawn} itself, since {@link ProcessBuilder} would start pooled threads from it, and so confine
 * other work of this JVM.
 */
public final class ConfinedProcess {
    /** More than any C library's {@code posix_spawn_file_actions_t}. */
    private static final int ACTIONS_BYTES = 256;

    private static final int STANDARD_DESCRIPTORS = 3;
    private static final int SIGINT = 2;
    private static final int SIGQUIT = 3;
    private static final int SIGKILL = 9;

    private static final MethodHandle INIT =
            Syscall.bind("posix_spawn_file_actions_init", FunctionDescriptor.of(JAVA_INT, ADDRESS));
    private static final MethodHandle DESTROY =
            Syscall.bind("posix_spawn_file_actions_destroy", FunctionDescriptor.of(JAVA_INT, ADDRESS));
    private static final MethodHandle ADD_DUP2 = Syscall.bind(
            "posix_spawn_file_actions_adddup2", FunctionDescriptor.of(JAVA_INT, ADDRESS, JAVA_INT, JAVA_INT));
    private static final MethodHandle ADD_CLOSE =
            Syscall.bind("posix_spawn_file_actions_addclose", FunctionDescriptor.of(JAVA_INT, ADDRESS, JAVA_INT));
    private static final MethodHandle SPAWN = Syscall.bind(
            "posix_spawnp", FunctionDescriptor.of(JAVA_INT, ADDRESS, ADDRESS, ADDRESS, ADDRESS, ADDRESS, ADDRESS));

    private final int processId;
    private final Set<Confinement.Gap> gaps;
    private final CompletableFuture<Boolean> ended = new CompletableFuture<>();

    private ConfinedProcess(int processId, Set<Confinement.Gap> gaps) {
        this.processId = processId;
        this.gaps = gaps;
    }

    /** It gets no input, and all that it prints replaces {@code log}, which need not be among what it may write. */
    public static ConfinedProcess start(
            List<String> command, Map<String, String> environment, Path log, Confinement confinement)
            throws IOException {
        CompletableFuture<ConfinedProcess> started = new CompletableFuture<>();
        try (LinuxFile input = LinuxFile.openForReading(Path.of("/dev/null"), false);
                LinuxFile output = LinuxFile.openForWriting(Files.write(log, new byte[0]), false)) {
            Thread.ofPlatform().daemon().name("pgahead-confined").start(() -> {
                try {
                    Set<Confinement.Gap> gaps = confinement.restrictThisThread();
                    ConfinedProcess process = new ConfinedProcess(spawn(command, environment, input, output), gaps);
                    started.complete(process);
                    Syscall.callUninterrupted(Syscall.WAIT4, process.processId, 0, 0, 0, 0, 0);
                    process.ended.complete(true);
                } catch (Throwable failure) {
                    started.completeExceptionally(failure);
                }
            });
            return started.join();
        } catch (CompletionException failure) {
            if (failure.getCause() instanceof IOException cause) {
                throw cause;
            }
            throw failure;
        }
    }

    public Set<Confinement.Gap> gaps() {
        return gaps;
    }

    public boolean isAlive() {
        return !ended.isDone();
    }

    public int processId() {
        return processId;
    }

    public void awaitEnd() {
        ended.join();
    }

    /** Sends SIGINT, then SIGQUIT, then SIGKILL, with this long between them, and returns when it has ended. */
    public void end(Duration patience) {
        for (int signal : new int[] {SIGINT, SIGQUIT, SIGKILL}) {
            if (isAlive()) {
                Syscall.call(Syscall.KILL, processId, signal, 0, 0, 0, 0);
                ended.copy()
                        .completeOnTimeout(false, patience.toMillis(), TimeUnit.MILLISECONDS)
                        .join();
            }
        }
        awaitEnd();
    }

    private static int spawn(List<String> command, Map<String, String> environment, LinuxFile input, LinuxFile output)
            throws Throwable {
        String action = "cannot run " + command.getFirst();
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment actions = arena.allocate(ACTIONS_BYTES, Long.BYTES);
            ErrnoException.check(-(int) INIT.invokeExact(actions), action);
            try {
                for (int target = 0; target < STANDARD_DESCRIPTORS; target++) {
                    int source = (target == 0 ? input : output).descriptor();
                    ErrnoException.check(-(int) ADD_DUP2.invokeExact(actions, source, target), action);
                }
                // The JVM's files and connections would otherwise stay open in it, past all the rules.
                for (String name : Objects.requireNonNull(new File("/proc/self/fd").list())) {
                    int descriptor = Integer.parseInt(name);
                    if (descriptor >= STANDARD_DESCRIPTORS) {
                        ErrnoException.check(-(int) ADD_CLOSE.invokeExact(actions, descriptor), action);
                    }
                }
                List<String> variables = environment.entrySet().stream()
                        .map(variable -> variable.getKey() + "=" + variable.getValue())
                        .toList();
                MemorySegment processId = arena.allocate(JAVA_INT);
                int error = (int) SPAWN.invokeExact(
                        processId,
                        Syscall.text(command.getFirst(), arena),
                        actions,
                        MemorySegment.NULL,
                        texts(command, arena),
                        texts(variables, arena));
                ErrnoException.check(-error, action);
                return processId.get(JAVA_INT, 0);
            } finally {
                int _ = (int) DESTROY.invokeExact(actions);
            }
        }
    }

    /** With the null pointer that ends them. */
    private static MemorySegment texts(List<String> texts, Arena arena) {
        MemorySegment pointers = arena.allocate(ADDRESS, texts.size() + 1L);
        for (int index = 0; index < texts.size(); index++) {
            pointers.setAtIndex(ADDRESS, index, Syscall.text(texts.get(index), arena));
        }
        return pointers;
    }
}

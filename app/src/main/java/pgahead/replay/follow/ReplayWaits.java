package pgahead.replay.follow;

import java.time.Duration;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import pgahead.postgres.datadir.ServerProcess;
import pgahead.util.Units;

/** What replay really waits for, from the kernel's account of the startup process. */
final class ReplayWaits {
    private static final long COUNT_INTERVAL_NANOS = Duration.ofMillis(100).toNanos();
    private static final long RECEIVER_INTERVAL_NANOS = Duration.ofSeconds(2).toNanos();
    private static final Pattern RECEIVER_TITLE = Pattern.compile("postgres: (.*: )?walreceiver\\b.*", Pattern.DOTALL);

    private record Reading(long pid, long diskBytes, long sleeps, long overtaken) {}

    private final Counts counts;
    private @Nullable Reading last;
    private long countedNanos;
    private long lookedNanos;
    private long searchedNanos;
    private Optional<ServerProcess> receiver = Optional.empty();
    private boolean countable = true;
    private long tooLate;
    private long archiveWaitNanos;

    ReplayWaits(Counts counts, long nowNanos) {
        this.counts = counts;
        lookedNanos = nowNanos;
        countedNanos = nowNanos - COUNT_INTERVAL_NANOS;
        searchedNanos = nowNanos - RECEIVER_INTERVAL_NANOS;
    }

    /** Empty if the startup process has never been in sight while it mattered. */
    OptionalLong tooLate() {
        return countable || tooLate > 0 ? OptionalLong.of(tooLate) : OptionalLong.empty();
    }

    long archiveWaitNanos() {
        return archiveWaitNanos;
    }

    /** Known only for a server that also has a {@code restore_command}. */
    boolean isStreaming() {
        return receiver.isPresent();
    }

    void look(Optional<ServerProcess> startup, boolean restores, boolean replaying, long nowNanos) {
        if (restores && startup.filter(ReplayWaits::isRestoring).isPresent()) {
            archiveWaitNanos += nowNanos - lookedNanos;
        }
        lookedNanos = nowNanos;
        if (restores && nowNanos - searchedNanos >= RECEIVER_INTERVAL_NANOS) {
            searchedNanos = nowNanos;
            receiver = receiver.filter(ReplayWaits::isReceiver)
                    .or(() -> startup.flatMap(process -> process.parent().children().reversed().stream()
                            .map(pid -> new ServerProcess(pid, process.files()))
                            .filter(ReplayWaits::isReceiver)
                            .findFirst()));
        }
        if (replaying && nowNanos - countedNanos >= COUNT_INTERVAL_NANOS) {
            countedNanos = nowNanos;
            count(startup);
        }
    }

    /** A block is too late only if replay got to it first, and read from the disk, and slept. Each of the three has other causes too. */
    private void count(Optional<ServerProcess> startup) {
        OptionalLong diskBytes = startup.map(ServerProcess::bytesReadFromDisk).orElse(OptionalLong.empty());
        if (diskBytes.isEmpty()) {
            countable = last != null;
            return;
        }
        countable = true;
        Reading now = new Reading(
                startup.orElseThrow().pid(),
                diskBytes.getAsLong(),
                startup.orElseThrow().sleeps().orElse(0),
                counts.overtaken);
        if (last != null && last.pid() == now.pid()) {
            tooLate += Math.max(
                    0,
                    Math.min(
                            now.overtaken() - last.overtaken(),
                            Math.min(
                                    (now.diskBytes() - last.diskBytes()) / Units.BLOCK_BYTES,
                                    now.sleeps() - last.sleeps())));
        }
        last = now;
    }

    /** The startup process runs no other command but those that clean up after it, which are brief. */
    private static boolean isRestoring(ServerProcess startup) {
        return startup.listsChildren()
                ? !startup.children().isEmpty()
                : startup.title().contains("waiting for");
    }

    private static boolean isReceiver(ServerProcess process) {
        return RECEIVER_TITLE.matcher(process.title()).matches();
    }
}

package pgahead.prefetch.budget;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.concurrent.ConcurrentHashMap;
import pgahead.host.SystemFiles;
import pgahead.stream.engine.Clock;
import pgahead.util.Allowance;
import pgahead.util.LoadLimit;
import pgahead.util.Units;

/** A process's {@link DiskBudget}s, and what they share: the user's caps, and the waiters for whom reads are made. For any thread. */
public final class Budgets {
    private static final class Waiter {
        long bytesRead;
        long untilNanos;
    }

    /** Longer than a follower pauses between looks at a waiter that is moving. */
    private static final long LEASE_NANOS = 600_000_000;

    /** Of a cap that may be made up for, because a sleep always overshoots. */
    private static final double CAP_CREDIT_SECONDS = 0.01;

    final Meters meters;
    final Clock clock;
    final LoadLimit limit;
    final boolean capped;
    private final Allowance requests;
    private final Allowance bytes;
    private final Map<Path, DiskBudget> byDirectory = new ConcurrentHashMap<>();
    private final Map<String, DiskBudget> byDisk = new ConcurrentHashMap<>();
    private final Map<Long, Waiter> waiters = new HashMap<>();
    private long waitersBytes;
    private long askedBytes;
    private long writesExpectedUntilNanos;

    public Budgets(LoadLimit limit, Meters meters, Clock clock) {
        this.meters = meters;
        this.clock = clock;
        this.limit = limit;
        capped = !limit.equals(LoadLimit.UNLIMITED);
        requests = new Allowance((double) limit.maxIops(), CAP_CREDIT_SECONDS * (double) limit.maxIops(), clock);
        bytes = new Allowance(
                (double) limit.maxBytesPerSecond(), CAP_CREDIT_SECONDS * (double) limit.maxBytesPerSecond(), clock);
        writesExpectedUntilNanos = clock.nanos();
    }

    /** Of this machine's disks. */
    public Budgets(LoadLimit limit) {
        this(limit, Meters.of(SystemFiles.REAL), Clock.SYSTEM);
    }

    /** Of the disk that holds this file, or would. */
    public DiskBudget of(Path file) {
        return byDirectory.computeIfAbsent(Objects.requireNonNull(file.getParent()), directory -> {
            Meters.Disk disk = meters.diskOf(directory);
            return byDisk.computeIfAbsent(disk.name(), _ -> new DiskBudget(disk.counters(), this));
        });
    }

    /** To be called often, also while nothing is read: that is when a disk shows what it does without pgahead. */
    public void tick() {
        byDisk.values().forEach(DiskBudget::tick);
    }

    /** How often prefetching has paused for a saturated disk. */
    public long pauses() {
        return byDisk.values().stream().mapToLong(DiskBudget::pauses).sum();
    }

    /** For the next moments this process's reads are those that prefetching is to spare it, and no reason to yield. */
    public synchronized void workFor(long pid) {
        waiters.computeIfAbsent(pid, _ -> {
                            Waiter waiter = new Waiter();
                            waiter.bytesRead = meters.bytesReadBy(pid).orElse(Long.MAX_VALUE);
                            // The read that it is waiting for has yet to be counted by the disk.
                            waitersBytes += Units.BLOCK_BYTES;
                            return waiter;
                        })
                        .untilNanos =
                clock.nanos() + LEASE_NANOS;
    }

    /** For the next moments writes are a waiter's too. Those of replay are made by the kernel and the checkpointer. */
    public synchronized void expectWrites() {
        writesExpectedUntilNanos = clock.nanos() + LEASE_NANOS;
    }

    boolean hasOneDisk() {
        return byDisk.size() == 1;
    }

    synchronized boolean expectsWrites() {
        return writesExpectedUntilNanos - clock.nanos() > 0;
    }

    /** What pgahead and its waiters have read so far from a disk of which this much was asked, and not from the others. */
    synchronized OptionalLong ownBytesBeside(long askedOfDiskBytes) {
        waiters.forEach((pid, waiter) -> meters.bytesReadBy(pid).ifPresent(now -> {
            waitersBytes += Math.max(0, now - waiter.bytesRead);
            waiter.bytesRead = now;
        }));
        waiters.values().removeIf(waiter -> clock.nanos() - waiter.untilNanos > 0);
        OptionalLong own = meters.ownBytesRead();
        return own.isEmpty() ? own : OptionalLong.of(own.getAsLong() + waitersBytes - (askedBytes - askedOfDiskBytes));
    }

    /** A read is charged after it is let through, so one of any size can pass. */
    synchronized void charge(long requestCount, long byteCount) {
        askedBytes += byteCount;
        if (capped) {
            requests.spend((double) requestCount);
            bytes.spend((double) byteCount);
        }
    }

    /** How many of the longest reads the caps allow now. */
    synchronized double roomUnderCaps() {
        return capped
                ? 1 + Math.min(requests.balance(), bytes.balance() / LoadLimit.BYTES_PER_REQUEST)
                : Integer.MAX_VALUE;
    }

    synchronized long nanosUntilUnderCaps() {
        return Math.max(requests.nanosUntil(0), bytes.nanosUntil(0));
    }
}

package pgahead.index.backends;

import com.google.common.collect.Iterables;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedCollection;
import java.util.SequencedMap;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import pgahead.host.PolledFile;
import pgahead.host.SystemFiles;
import pgahead.pagecache.PageId;
import pgahead.postgres.datadir.ClusterFiles;
import pgahead.postgres.datadir.RelationFile;
import pgahead.postgres.datadir.ServerProcess;
import pgahead.stream.engine.Clock;
import pgahead.util.Caches;
import pgahead.util.Io;
import pgahead.util.Units;
import pgahead.wal.Fork;

/**
 * Finds backends by the kernel's counters. One that reads a block at a time sleeps once for each block, or less often on a disk
 * that answers at once. A run of short statements sleeps more often, since it waits for its client too. A scan that reads ahead
 * sleeps seldom, and reads many blocks in each call.
 */
final class ProcessSurvey implements Survey {
    private static final double LEAST_BLOCKS_PER_SLEEP = 0.75;
    private static final double MOST_BLOCKS_PER_SLEEP = 4;
    private static final double MOST_BLOCKS_PER_CALL = 2;
    /** A sweep lists the server's processes again only if those that it knows do not account for the host's reads, and this has passed. */
    private static final long LISTING_NANOS = 5_000_000;

    /** A backend seldom closes a relation's file, and a descriptor that is taken for the wrong one only makes a guess wrong. */
    private static final long DESCRIPTOR_LIFE_NANOS = 20_000_000;

    /** A backend that has computed for longer since its last read may be done with its scan. */
    private static final long GOING_ON_NANOS = 5_000_000;

    private static final int IO_FILE_BYTES = 256;
    private static final int MOST_DESCRIPTORS_READ = 256;
    private static final int MAX_PATHS = 10_000;

    private static final Pattern NO_QUERIES = Pattern.compile(
            "postgres: (.*: )?(io worker|startup|autovacuum launcher|checkpointer|background writer|walsender|walreceiver)\\b");

    private final class Counters {
        final ServerProcess process;
        final PolledFile io;
        long readBytes;
        boolean suspect;

        /** Null until it has read, by which time it has set it. */
        @Nullable
        String title;

        /** The same when the reads that it awaited were last counted. Negative before the first time. */
        long countedBytes = -1;

        long countedSleeps;

        /** The same at the look with which the next is compared. */
        long earlierBytes;

        long earlierSleeps;
        long earlierCalls;
        long earlierNanos = clock.nanos() - 2 * MEMORY_NANOS;

        Counters(long pid) {
            process = new ServerProcess(pid, postmaster.files());
            io = new PolledFile(process.file("io"), IO_FILE_BYTES);
        }

        long sleeps() {
            return process.sleeps().orElse(0);
        }

        String title() {
            title = title == null ? process.title() : title;
            return title;
        }

        boolean runsQueries() {
            return !NO_QUERIES.matcher(title()).lookingAt();
        }

        Optional<Backend> asBackend() {
            return runsQueries() ? Optional.of(new Found(process, title())) : Optional.empty();
        }
    }

    private final ServerProcess postmaster;
    private final ClusterFiles cluster;
    private final Clock clock;

    /** Those that have read most recently come first. */
    private final SequencedMap<Long, Counters> byPid = new LinkedHashMap<>();

    private final Map<String, Optional<RelationFile>> filesByPath = Caches.ofAtMost(MAX_PATHS);
    private final long mostOpenFiles = SystemFiles.REAL.ownDescriptorLimit().orElse(Long.MAX_VALUE) / 4;

    private long unaccountedBytes;
    private long listedNanos;
    private boolean hasCounted;
    private boolean sweptInVain;

    ProcessSurvey(ServerProcess postmaster, ClusterFiles cluster, Clock clock) {
        this.postmaster = postmaster;
        this.cluster = cluster;
        this.clock = clock;
        listedNanos = clock.nanos() - LISTING_NANOS;
    }

    @Override
    public List<Backend> sweep(long hostBytes) {
        unaccountedBytes += hostBytes;
        List<Counters> reading = new ArrayList<>();
        sweep(byPid.sequencedValues(), reading);
        if (unaccountedBytes > 0 && clock.nanos() - listedNanos >= LISTING_NANOS) {
            sweep(listProcesses(), reading);
        }
        sweptInVain = unaccountedBytes > 0;
        // The rest was read by other programs. A process may have read more since the host's count was taken, though
        // not much.
        unaccountedBytes = Math.clamp(unaccountedBytes, -Units.BLOCK_BYTES, 0);
        List<Backend> found = new ArrayList<>();
        for (Counters counters : reading) {
            byPid.putFirst(counters.process.pid(), counters);
            counters.asBackend().ifPresent(found::add);
        }
        return found;
    }

    @Override
    public boolean sweptInVain() {
        return sweptInVain;
    }

    @Override
    public boolean isCheap() {
        return true;
    }

    /** A read that the kernel makes ahead takes no sleep, and a wait for the client no read. */
    @Override
    public long takeReadsAwaited() {
        long reads = 0;
        for (Counters counters : byPid.values()) {
            if (counters.readBytes != counters.countedBytes) {
                long sleeps = counters.sleeps();
                if (counters.readBytes > 0 && (counters.countedBytes >= 0 || hasCounted) && counters.runsQueries()) {
                    reads += Math.clamp(
                            sleeps - counters.countedSleeps,
                            0,
                            Math.max(0, counters.readBytes - counters.countedBytes) / Units.BLOCK_BYTES);
                }
                counters.countedBytes = counters.readBytes;
                counters.countedSleeps = sleeps;
            }
        }
        hasCounted = true;
        return reads;
    }

    /** From both ends in turn, since a pool hands out either the connection that was used last or the one that has been idle longest. */
    private void sweep(SequencedCollection<Counters> processes, List<Counters> reading) {
        Iterator<Counters> fromFirst = processes.iterator();
        Iterator<Counters> fromLast = processes.reversed().iterator();
        int looked = 0;
        while (looked < processes.size() && unaccountedBytes > 0) {
            Counters counters = (looked % 2 == 0 ? fromFirst : fromLast).next();
            long bytes = counters.io.labelled("read_bytes:").orElse(counters.readBytes);
            if (bytes != counters.readBytes) {
                unaccountedBytes -= bytes - counters.readBytes;
                counters.readBytes = bytes;
                reading.add(counters);
            }
            if (++looked > mostOpenFiles) {
                counters.io.close();
            }
        }
    }

    @Override
    public List<Backend> look(boolean suspectsOnly) {
        if (!suspectsOnly) {
            listProcesses();
        }
        List<Backend> found = new ArrayList<>();
        int looked = 0;
        for (Counters counters : byPid.values()) {
            if (counters.suspect || !suspectsOnly) {
                judge(counters).ifPresent(found::add);
            }
            if (++looked > mostOpenFiles) {
                counters.io.close();
            }
        }
        return found;
    }

    @Override
    public boolean hasSuspects() {
        return byPid.values().stream().anyMatch(counters -> counters.suspect);
    }

    @Override
    public void close() {
        byPid.values().forEach(counters -> counters.io.close());
    }

    /** Returns those that are new. */
    private List<Counters> listProcesses() {
        listedNanos = clock.nanos();
        Set<Long> pids = new HashSet<>(postmaster.children());
        byPid.values().stream()
                .filter(counters -> !pids.contains(counters.process.pid()))
                .forEach(counters -> counters.io.close());
        byPid.keySet().retainAll(pids);
        pids.removeAll(byPid.keySet());
        List<Counters> added = pids.stream()
                .sorted(Comparator.reverseOrder())
                .map(Counters::new)
                .toList();
        added.forEach(counters -> byPid.put(counters.process.pid(), counters));
        return added;
    }

    private Optional<Backend> judge(Counters counters) {
        long bytes = counters.io.labelled("read_bytes:").orElse(0);
        boolean reading = bytes != counters.readBytes;
        counters.readBytes = bytes;
        counters.suspect = false;
        long nanos = clock.nanos() - counters.earlierNanos;
        double blocks = (double) (bytes - counters.earlierBytes) / Units.BLOCK_BYTES;
        if (!reading || (nanos < MEMORY_NANOS && blocks < LEAST_READS)) {
            return Optional.empty();
        }
        long totalSleeps = counters.sleeps();
        long sleeps = Math.max(1, totalSleeps - counters.earlierSleeps);
        long totalCalls = counters.io.labelled("syscr:").orElse(0);
        boolean readsAhead = blocks > MOST_BLOCKS_PER_SLEEP * (double) sleeps
                && blocks > MOST_BLOCKS_PER_CALL * (double) (totalCalls - counters.earlierCalls);
        counters.earlierCalls = totalCalls;
        counters.earlierBytes = bytes;
        counters.earlierSleeps = totalSleeps;
        counters.earlierNanos += nanos;
        counters.suspect = nanos >= MEMORY_NANOS;
        return counters.suspect || blocks < LEAST_BLOCKS_PER_SLEEP * (double) sleeps || readsAhead
                ? Optional.empty()
                : counters.asBackend();
    }

    private Optional<RelationFile> fileAt(String path, ServerProcess process) throws IOException {
        Optional<RelationFile> known = filesByPath.get(path);
        if (known == null) {
            known = process.relationFileAt(path, cluster).filter(file -> file.fork() == Fork.MAIN);
            // Nothing is found either once the process has ended.
            if (known.isPresent() || process.isAlive()) {
                filesByPath.put(path, known);
            }
        }
        return known;
    }

    private final class Found implements Backend {
        private final ServerProcess process;
        private final boolean parallelWorker;
        private final boolean autovacuum;

        private final PolledFile syscall;
        private final PolledFile io;
        private final Map<String, String> pathsByDescriptor = new HashMap<>();
        private long pathsNanos = clock.nanos();
        private String lastCall = "";
        private String counters = "";
        private long readCalls;

        Found(ServerProcess process, String title) {
            this.process = process;
            parallelWorker = title.contains("parallel worker");
            autovacuum = title.contains("autovacuum worker");

            syscall = new PolledFile(process.file("syscall"), IO_FILE_BYTES);
            io = new PolledFile(process.file("io"), IO_FILE_BYTES);
        }

        @Override
        public long pid() {
            return process.pid();
        }

        @Override
        public boolean isParallelWorker() {
            return parallelWorker;
        }

        @Override
        public boolean isAutovacuum() {
            return autovacuum;
        }

        @Override
        public Optional<PageId> awaitedRead() throws IOException {
            if (clock.nanos() - pathsNanos > DESCRIPTOR_LIFE_NANOS) {
                pathsByDescriptor.clear();
                pathsNanos = clock.nanos();
            }
            lastCall = syscall.text();
            Optional<ServerProcess.Wait> wait = ServerProcess.awaitedRead(
                    lastCall, descriptor -> pathsByDescriptor.computeIfAbsent(descriptor, process::pathOf));
            return wait.isEmpty()
                    ? Optional.empty()
                    : fileAt(wait.get().path(), process)
                            .map(file -> new PageId(
                                    file.relation(),
                                    (long) file.segment() * cluster.blocksPerFile()
                                            + wait.get().offsetBytes() / Units.BLOCK_BYTES));
        }

        @Override
        public long readCalls() {
            counters = io.text();
            readCalls = PolledFile.labelled(counters, "syscr:").orElse(readCalls);
            return readCalls;
        }

        @Override
        public long goingOnNanos() {
            return ServerProcess.waitsWithoutTimeout(lastCall) ? 0 : GOING_ON_NANOS;
        }

        @Override
        public long diskBlocks() {
            return PolledFile.labelled(counters, "read_bytes:").orElse(0) / Units.BLOCK_BYTES;
        }

        @Override
        public long sleeps() {
            return process.sleeps().orElse(0);
        }

        /** Descriptors are given out from the lowest, so the latest mostly have the highest. */
        @Override
        public List<RelationFile> openRelations() throws IOException {
            List<RelationFile> open = new ArrayList<>();
            for (String descriptor : Iterables.limit(process.descriptors().reversed(), MOST_DESCRIPTORS_READ)) {
                fileAt(process.pathOf(descriptor), process)
                        .map(RelationFile::relation)
                        .ifPresent(open::add);
            }
            return open;
        }

        /** The planner opens every index of a table, to learn its size. */
        @Override
        public Io.Supplier<List<RelationFile>> possibleIndexesOf(RelationFile table) {
            List<String> paths =
                    process.descriptors().stream().map(process::pathOf).toList();
            return () -> {
                Set<RelationFile> open = new HashSet<>();
                for (String path : paths) {
                    postmaster
                            .relationFileAt(path, cluster)
                            .map(RelationFile::relation)
                            .filter(file -> file.database() == table.database()
                                    && file.looksLikeCatalog() == table.looksLikeCatalog())
                            .ifPresent(open::add);
                }
                return List.copyOf(open);
            };
        }

        @Override
        public void close() {
            syscall.close();
            io.close();
        }
    }
}

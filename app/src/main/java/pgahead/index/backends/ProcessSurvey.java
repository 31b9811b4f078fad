package pgahead.index.backends;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import pgahead.host.PolledFile;
import pgahead.host.SystemFiles;
import pgahead.postgres.datadir.ClusterFiles;
import pgahead.postgres.datadir.RelationFile;
import pgahead.postgres.datadir.ServerProcess;
import pgahead.stream.engine.Clock;
import pgahead.stream.engine.Read;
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
    private static final int IO_FILE_BYTES = 256;
    private static final int MAX_PATHS = 10_000;

    private static final Pattern NO_QUERIES = Pattern.compile(
            "postgres: (.*: )?(io worker|startup|autovacuum|checkpointer|background writer|walsender|walreceiver)\\b");

    private final class Counters {
        final ServerProcess process;
        final PolledFile io;
        long readBytes;
        boolean suspect;

        /** The same at the look with which the next is compared. */
        long earlierBytes;

        long earlierSleeps;
        long earlierCalls;
        long earlierNanos = clock.nanos() - 2 * MEMORY_NANOS;

        Counters(long pid) {
            process = new ServerProcess(pid, postmaster.files());
            io = new PolledFile(process.file("io"), IO_FILE_BYTES);
        }
    }

    private final ServerProcess postmaster;
    private final ClusterFiles cluster;
    private final Clock clock;
    private final Map<Long, Counters> byPid = new HashMap<>();
    private final Map<String, Optional<RelationFile>> filesByPath = Caches.ofAtMost(MAX_PATHS);
    private final long mostOpenFiles = SystemFiles.REAL.ownDescriptorLimit().orElse(Long.MAX_VALUE) / 4;

    ProcessSurvey(ServerProcess postmaster, ClusterFiles cluster, Clock clock) {
        this.postmaster = postmaster;
        this.cluster = cluster;
        this.clock = clock;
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

    private void listProcesses() {
        Set<Long> pids = new HashSet<>(postmaster.children());
        byPid.values().stream()
                .filter(counters -> !pids.contains(counters.process.pid()))
                .forEach(counters -> counters.io.close());
        byPid.keySet().retainAll(pids);
        pids.forEach(pid -> byPid.computeIfAbsent(pid, Counters::new));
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
        long totalSleeps = SystemFiles.labelled(counters.process.file("status"), "voluntary_ctxt_switches:")
                .orElse(0);
        long sleeps = Math.max(1, totalSleeps - counters.earlierSleeps);
        long totalCalls = counters.io.labelled("syscr:").orElse(0);
        boolean readsAhead = blocks > MOST_BLOCKS_PER_SLEEP * (double) sleeps
                && blocks > MOST_BLOCKS_PER_CALL * (double) (totalCalls - counters.earlierCalls);
        counters.earlierCalls = totalCalls;
        counters.earlierBytes = bytes;
        counters.earlierSleeps = totalSleeps;
        counters.earlierNanos += nanos;
        counters.suspect = nanos >= MEMORY_NANOS;
        if (counters.suspect || blocks < LEAST_BLOCKS_PER_SLEEP * (double) sleeps || readsAhead) {
            return Optional.empty();
        }
        String title = counters.process.title();
        return NO_QUERIES.matcher(title).lookingAt()
                ? Optional.empty()
                : Optional.of(new Found(counters.process, title.contains("parallel worker"), (long)
                        ((double) nanos / Math.min(blocks, MOST_BLOCKS_PER_SLEEP * (double) sleeps))));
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
        private final long nanosPerRead;
        private final PolledFile syscall;
        private final PolledFile io;
        private long readCalls;

        Found(ServerProcess process, boolean parallelWorker, long nanosPerRead) {
            this.process = process;
            this.parallelWorker = parallelWorker;
            this.nanosPerRead = nanosPerRead;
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
        public long nanosPerRead() {
            return nanosPerRead;
        }

        @Override
        public Optional<Read> awaitedRead() throws IOException {
            Optional<ServerProcess.Wait> wait = process.awaitedRead(syscall.text());
            return wait.isEmpty()
                    ? Optional.empty()
                    : fileAt(wait.get().path(), process)
                            .map(file -> new Read(
                                    file.relation(),
                                    (long) file.segment() * cluster.blocksPerFile()
                                            + wait.get().offsetBytes() / Units.BLOCK_BYTES));
        }

        @Override
        public long readCalls() {
            readCalls = io.labelled("syscr:").orElse(readCalls);
            return readCalls;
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

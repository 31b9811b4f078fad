package pgahead.warm;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.stream.Collectors;
import pgahead.cache.CacheLoader;
import pgahead.cache.ClusterFiles;
import pgahead.cache.FileBlocks;
import pgahead.cache.RelationFile;
import pgahead.cache.Tally;
import pgahead.common.LockFile;
import pgahead.common.Progress;
import pgahead.common.ResultFormat;
import pgahead.common.Units;
import pgahead.config.DataDirectory;
import pgahead.host.ClusterProcess;
import pgahead.host.Host;
import pgahead.host.MemoryRoom;
import pgahead.host.SystemFiles;
import pgahead.scratch.LoadLimit;
import pgahead.tune.profile.Machine;

/** Fills the page cache from a snapshot, or with whole relations, as far as memory allows. */
public final class Loading {
    /** With both a snapshot and relations, it loads the snapshot's blocks of those. */
    public record Request(
            DataDirectory data,
            Optional<Path> snapshot,
            List<Catalog.Relation> relations,
            OptionalLong memoryBytes,
            LoadLimit limit) {}

    /** What {@code warm load} prints. The kinds of block add up to {@code blocks} if it is complete. */
    public record Result(
            int format,
            String command,
            Machine machine,
            List<String> warnings,
            boolean complete,
            long blocks,
            long loadedBlocks,
            long alreadyCachedBlocks,
            long missingBlocks,
            long overBudgetBlocks,
            long failedBlocks,
            long droppedFiles,
            long truncatedFiles,
            long requests,
            long bytesRead,
            long memoryBudgetBytes,
            double seconds) {}

    /** Goes through what is wanted, which may be too much to hold; false stops it. */
    @FunctionalInterface
    private interface Taker {
        boolean take(Snapshot.Entry entry) throws IOException;
    }

    /** Filling all of it would push out what was loaded first. */
    private static final double SHARE_OF_MEMORY = 0.8;

    private static final int BLOCKS_PER_UPDATE = 256;

    private final Request request;
    private final ClusterFiles cluster;
    private final Progress progress;
    private final BooleanSupplier stopped;
    private final Set<RelationFile> chosen;
    private long wantedBlocks;
    private long mostBlocksRead;
    private long roomBlocks;
    private long overBudgetBlocks;

    public Loading(Request request, Progress progress, BooleanSupplier stopped) throws IOException {
        this.request = request;
        this.progress = progress;
        this.stopped = stopped;
        cluster = ClusterFiles.of(request.data());
        chosen = request.relations().stream()
                .map(Catalog.Relation::file)
                .collect(Collectors.toCollection(LinkedHashSet::new));
    }

    public Result run() throws IOException {
        long startNanos = System.nanoTime();
        request.snapshot().ifPresent(Snapshot::verify);
        forEachWanted(entry -> {
            wantedBlocks += entry.cached().cardinality();
            mostBlocksRead += CacheLoader.mostBlocksRead(entry.cached());
            return true;
        });
        MemoryRoom budget =
                MemoryRoom.find(SystemFiles.REAL, serverPid()).budget(SHARE_OF_MEMORY, request.memoryBytes());
        roomBlocks = budget.bytes() / Units.BLOCK_BYTES;
        List<String> warnings = new ArrayList<>();
        boolean fits = wantedBlocks <= roomBlocks;
        long plannedBlocks = Math.min(wantedBlocks, roomBlocks);
        try (CacheLoader loader =
                new CacheLoader(cluster, request.limit(), mostBlocksRead <= roomBlocks, warnings::add)) {
            Tally tally = loader.tally();
            CacheLoader.Listener listener = (_, block) -> {
                if (block < 0 || tally.loadedBlocks() % BLOCKS_PER_UPDATE == 0) {
                    progress.update("loading", Math.min(1, (double) tally.blocks() / Math.max(1, plannedBlocks)));
                }
                return !stopped.getAsBoolean();
            };
            // What was in shared buffers is the hottest, and goes first if not all fits.
            boolean complete = (fits || load(loader, listener, Snapshot.Entry::buffered))
                    && load(loader, listener, fits ? Snapshot.Entry::cached : Loading::unbuffered);
            if (overBudgetBlocks > 0) {
                warnings.add(Units.size(overBudgetBlocks * Units.BLOCK_BYTES) + " did not fit in the budget of "
                        + budget + ".");
            }
            tally.firstFailure().ifPresent(failure -> warnings.add("The first failure: " + failure + "."));
            return new Result(
                    ResultFormat.CURRENT,
                    "warm load",
                    Host.inspect(cluster.dataDirectory(), SystemFiles.REAL).machine(),
                    warnings,
                    complete,
                    wantedBlocks,
                    tally.loadedBlocks(),
                    tally.cachedBlocks(),
                    tally.missingBlocks(),
                    overBudgetBlocks,
                    tally.failedBlocks(),
                    tally.missingFiles(),
                    tally.shortenedFiles(),
                    tally.requests(),
                    tally.bytesRead(),
                    budget.bytes(),
                    Units.significant((System.nanoTime() - startNanos) / 1e9));
        }
    }

    private boolean load(CacheLoader loader, CacheLoader.Listener listener, Function<Snapshot.Entry, BitSet> part)
            throws IOException {
        return forEachWanted(entry -> {
                    BitSet blocks = part.apply(entry);
                    long missingBefore = loader.tally().missingBlocks();
                    int count = cutTo(blocks, roomBlocks);
                    boolean goesOn = count == 0 || loader.add(new FileBlocks(entry.file(), blocks), listener);
                    // What has been dropped takes no room.
                    roomBlocks -= Math.max(0, count - (loader.tally().missingBlocks() - missingBefore));
                    return goesOn;
                })
                && loader.flush(listener);
    }

    /** Returns how many are left. */
    private int cutTo(BitSet blocks, long most) {
        int count = blocks.cardinality();
        if (count > most) {
            blocks.clear(blocks.stream().skip(most).findFirst().orElseThrow(), blocks.length());
            overBudgetBlocks += count - most;
        }
        return (int) Math.min(count, most);
    }

    private boolean forEachWanted(Taker taker) throws IOException {
        if (request.snapshot().isEmpty()) {
            for (RelationFile file : chosen.stream()
                    .flatMap(relation -> cluster.filesOf(relation).stream())
                    .toList()) {
                BitSet all = new BitSet();
                all.set(0, Math.toIntExact(cluster.pathOf(file).toFile().length() / Units.BLOCK_BYTES));
                if (!taker.take(new Snapshot.Entry(file, all, new BitSet()))) {
                    return false;
                }
            }
            return true;
        }
        try (Snapshot snapshot =
                new Snapshot(request.snapshot().get(), request.data().control())) {
            for (Optional<Snapshot.Entry> entry = snapshot.next(); entry.isPresent(); entry = snapshot.next()) {
                if ((chosen.isEmpty() || chosen.contains(entry.get().file().relation())) && !taker.take(entry.get())) {
                    return false;
                }
            }
            return true;
        }
    }

    private static BitSet unbuffered(Snapshot.Entry entry) {
        entry.cached().andNot(entry.buffered());
        return entry.cached();
    }

    private OptionalLong serverPid() {
        return LockFile.in(cluster.dataDirectory())
                .flatMap(lock -> ClusterProcess.server(cluster.dataDirectory(), lock.pid(), SystemFiles.REAL))
                .stream()
                .mapToLong(ClusterProcess::pid)
                .findFirst();
    }
}

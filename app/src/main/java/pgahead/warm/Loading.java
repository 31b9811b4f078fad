package pgahead.warm;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.io.IOException;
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
import pgahead.host.Host;
import pgahead.host.Machine;
import pgahead.host.MemoryRoom;
import pgahead.host.SystemFiles;
import pgahead.pagecache.CacheLoader;
import pgahead.pagecache.FileBlocks;
import pgahead.pagecache.Tally;
import pgahead.postgres.datadir.ClusterFiles;
import pgahead.postgres.datadir.DataDirectory;
import pgahead.postgres.datadir.PostmasterPid;
import pgahead.postgres.datadir.RelationFile;
import pgahead.postgres.datadir.ServerProcess;
import pgahead.postgres.datadir.ServerProcesses;
import pgahead.postgres.live.Catalog;
import pgahead.result.ResultFormat;
import pgahead.util.Io;
import pgahead.util.LoadLimit;
import pgahead.util.Progress;
import pgahead.util.Units;

/** Fills the page cache from a snapshot, or with whole relations, as far as memory allows. */
public final class Loading {
    /** With both a snapshot and relations, it loads the snapshot's blocks of those. */
    public record Request(
            Optional<SnapshotSource> snapshot,
            List<Catalog.Relation> relations,
            OptionalLong memoryBytes,
            LoadLimit limit) {}

    /** What {@code warm load} prints. The kinds of block add up to {@code blocks} if it is complete. */
    @RecordBuilder
    public record Result(
            @JsonProperty("format") int format,
            @JsonProperty("command") String command,
            @JsonProperty("machine") Machine machine,
            @JsonProperty("warnings") List<String> warnings,
            @JsonProperty("complete") boolean complete,
            @JsonProperty("blocks") long blocks,
            @JsonProperty("loaded_blocks") long loadedBlocks,
            @JsonProperty("already_cached_blocks") long alreadyCachedBlocks,
            @JsonProperty("missing_blocks") long missingBlocks,
            @JsonProperty("over_budget_blocks") long overBudgetBlocks,
            @JsonProperty("failed_blocks") long failedBlocks,
            @JsonProperty("dropped_files") long droppedFiles,
            @JsonProperty("truncated_files") long truncatedFiles,
            @JsonProperty("requests") long requests,
            @JsonProperty("bytes_read") long bytesRead,
            @JsonProperty("memory_budget_bytes") long memoryBudgetBytes,
            @JsonProperty("seconds") double seconds) {}

    /** Filling all of it would push out what was loaded first. */
    private static final double SHARE_OF_MEMORY = 0.8;

    private static final int BLOCKS_PER_UPDATE = 256;

    private final DataDirectory data;
    private final Request request;
    private final ClusterFiles cluster;
    private final Progress progress;
    private final BooleanSupplier stopped;
    private final Set<RelationFile> chosen;
    private long wantedBlocks;
    private long mostBlocksRead;
    private final BlockBudget budget;

    Loading(DataDirectory data, Request request, Progress progress, BooleanSupplier stopped) throws IOException {
        this.data = data;
        this.request = request;
        this.progress = progress;
        this.stopped = stopped;
        cluster = ClusterFiles.of(data);
        chosen = request.relations().stream()
                .map(Catalog.Relation::file)
                .collect(Collectors.toCollection(LinkedHashSet::new));
        budget = new BlockBudget(
                MemoryRoom.find(SystemFiles.REAL, serverPid()).budget(SHARE_OF_MEMORY, request.memoryBytes()));
    }

    Result run() throws IOException {
        long startNanos = System.nanoTime();
        request.snapshot().ifPresent(Snapshot::verify);
        long roomBlocks = budget.leftBlocks();
        forEachWanted(entry -> {
            wantedBlocks += entry.cached().cardinality();
            // Counting gaps is slow, and once they do not fit, their number does not matter.
            mostBlocksRead += mostBlocksRead > roomBlocks ? 0 : CacheLoader.mostBlocksRead(entry.cached());
            return true;
        });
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
                    && load(loader, listener, fits ? Snapshot.Entry::cached : Snapshot.Entry::unbuffered);
            budget.warning(wantedBlocks).ifPresent(warnings::add);
            tally.firstFailure().ifPresent(failure -> warnings.add("The first failure: " + failure + "."));
            return LoadingResultBuilder.builder()
                    .format(ResultFormat.CURRENT)
                    .command("warm load")
                    .machine(Host.inspect(cluster.dataDirectory(), SystemFiles.REAL)
                            .machine())
                    .warnings(warnings)
                    .complete(complete)
                    .blocks(wantedBlocks)
                    .loadedBlocks(tally.loadedBlocks())
                    .alreadyCachedBlocks(tally.cachedBlocks())
                    .missingBlocks(tally.missingBlocks())
                    .overBudgetBlocks(budget.refusedBlocks())
                    .failedBlocks(tally.failedBlocks())
                    .droppedFiles(tally.missingFiles())
                    .truncatedFiles(tally.shortenedFiles())
                    .requests(tally.requests())
                    .bytesRead(tally.bytesRead())
                    .memoryBudgetBytes(budget.room.bytes())
                    .seconds(Units.significant((System.nanoTime() - startNanos) / 1e9))
                    .build();
        }
    }

    private boolean load(CacheLoader loader, CacheLoader.Listener listener, Function<Snapshot.Entry, BitSet> part)
            throws IOException {
        return forEachWanted(entry -> {
                    BitSet blocks = part.apply(entry);
                    long missingBefore = loader.tally().missingBlocks();
                    int count = budget.take(blocks);
                    boolean goesOn = count == 0 || loader.add(new FileBlocks(entry.file(), blocks), listener);
                    // What has been dropped takes no room.
                    budget.giveBack(Math.min(count, loader.tally().missingBlocks() - missingBefore));
                    return goesOn;
                })
                && loader.flush(listener);
    }

    /** Goes through what is wanted, which may be too much to hold, until {@code taker} returns false. */
    private boolean forEachWanted(Io.Function<Snapshot.Entry, Boolean> taker) throws IOException {
        if (request.snapshot().isEmpty()) {
            for (RelationFile file : chosen.stream()
                    .flatMap(relation -> cluster.filesOf(relation).stream())
                    .toList()) {
                BitSet all = new BitSet();
                all.set(0, Math.toIntExact(cluster.pathOf(file).toFile().length() / Units.BLOCK_BYTES));
                if (!taker.apply(new Snapshot.Entry(file, all, new BitSet()))) {
                    return false;
                }
            }
            return true;
        }
        return Snapshot.forEach(
                request.snapshot().get(),
                Snapshot.Origin.of(data),
                entry -> (!chosen.isEmpty() && !chosen.contains(entry.file().relation())) || taker.apply(entry));
    }

    private OptionalLong serverPid() {
        return PostmasterPid.in(cluster.dataDirectory())
                .flatMap(lock -> ServerProcesses.of(cluster.dataDirectory(), lock.pid(), SystemFiles.REAL))
                .stream()
                .mapToLong(ServerProcess::pid)
                .findFirst();
    }
}

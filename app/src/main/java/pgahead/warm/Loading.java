package pgahead.warm;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Iterator;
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
import pgahead.pagecache.FileBlocks;
import pgahead.pagecache.Tally;
import pgahead.postgres.datadir.ClusterFiles;
import pgahead.postgres.datadir.DataDirectory;
import pgahead.postgres.datadir.RelationFile;
import pgahead.postgres.datadir.ServerProcess;
import pgahead.postgres.datadir.ServerProcesses;
import pgahead.postgres.live.Catalog;
import pgahead.prefetch.Batch;
import pgahead.prefetch.PrefetchService;
import pgahead.prefetch.budget.Budgets;
import pgahead.result.ResultFormat;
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

    /** Goes through what is wanted, which may be too much to hold. */
    private interface Wanted extends Closeable {
        /** Empty after the last. */
        Optional<Snapshot.Entry> next() throws IOException;

        @Override
        default void close() throws IOException {}
    }

    static final String YIELDED = "Others kept the disk busy, so loading paused for them and took longer.";

    /** The server and the kernel need the rest. */
    private static final double SHARE_OF_MEMORY = 0.8;

    private static final long UPDATE_NANOS = 50_000_000;

    private final DataDirectory data;
    private final Request request;
    private final ClusterFiles cluster;
    private final Progress progress;
    private final BooleanSupplier stopped;
    private final Set<RelationFile> chosen;
    private final Optional<Long> serverPid;
    private final List<String> warnings = new ArrayList<>();
    private final Budgets disks;
    private final Tally tally = new Tally(this::noteFailure);
    private Optional<String> firstFailure = Optional.empty();
    private boolean hasBuffered;
    private long droppedFiles;
    private long truncatedFiles;
    private long wantedBlocks;
    private long mostBlocksRead;
    private long updatedNanos;

    Loading(DataDirectory data, Request request, Budgets disks, Progress progress, BooleanSupplier stopped)
            throws IOException {
        this.data = data;
        this.request = request;
        this.progress = progress;
        this.stopped = stopped;
        cluster = ClusterFiles.of(data);
        chosen = request.relations().stream()
                .map(Catalog.Relation::file)
                .collect(Collectors.toCollection(LinkedHashSet::new));
        serverPid = ServerProcesses.postmaster(data.path(), SystemFiles.REAL).map(ServerProcess::pid);
        this.disks = disks;
    }

    /**
     * Nothing hotter may be pushed out. The blocks that were in shared buffers, or that the user has named, are known to be wanted, and
     * may replace those that have been read only once. Nothing says that the others are hotter than anything, so they get only free memory.
     */
    Result run() throws IOException {
        long startNanos = System.nanoTime();
        long pausesBefore = disks.pauses();
        request.snapshot().ifPresent(Snapshot::verify);
        MemoryRoom forHot = roomOf(MemoryRoom.Kind.FREE_OR_INACTIVE);
        MemoryRoom forAny = chosen.isEmpty() ? roomOf(MemoryRoom.Kind.FREE) : forHot;
        long roomBlocks = forAny.bytes() / Units.BLOCK_BYTES;
        try (Wanted wanted = wanted()) {
            for (Optional<Snapshot.Entry> entry = wanted.next(); entry.isPresent(); entry = wanted.next()) {
                wantedBlocks += entry.get().cached().cardinality();
                countIfShortened(entry.get());
                hasBuffered |= !entry.get().buffered().isEmpty();
                // Counting gaps is slow, and once they do not fit, their number does not matter.
                mostBlocksRead += mostBlocksRead > roomBlocks
                        ? 0
                        : mostBlocksRead(entry.get().cached());
            }
        }
        boolean fits = wantedBlocks <= roomBlocks;
        BlockBudget budget = new BlockBudget(forHot);
        boolean mayReadGaps = mostBlocksRead <= roomBlocks;
        boolean complete = fits || load(Snapshot.Entry::buffered, budget, false);
        budget.shrinkTo(forAny);
        for (Snapshot.Heat heat : fits && hasBuffered ? List.of(Snapshot.Heat.values()) : List.<Snapshot.Heat>of()) {
            complete = complete && load(entry -> entry.cachedWhere(heat), budget, mayReadGaps);
        }
        if (!fits || !hasBuffered) {
            complete = complete && load(Snapshot.Entry::unbuffered, budget, mayReadGaps);
        }
        if (disks.pauses() > pausesBefore) {
            warnings.add(YIELDED);
        }
        budget.warning(wantedBlocks)
                .map(warning -> request.memoryBytes().isPresent()
                        ? warning
                        : warning + " --memory lets it push out more of what is cached now.")
                .ifPresent(warnings::add);
        firstFailure.ifPresent(failure -> warnings.add("The first failure: " + failure + "."));
        return LoadingResultBuilder.builder()
                .format(ResultFormat.CURRENT)
                .command("warm load")
                .machine(Host.inspect(cluster.dataDirectory(), SystemFiles.REAL).machine())
                .warnings(warnings)
                .complete(complete)
                .blocks(wantedBlocks)
                .loadedBlocks(tally.loadedBlocks())
                .alreadyCachedBlocks(tally.cachedBlocks())
                .missingBlocks(tally.missingBlocks())
                .overBudgetBlocks(budget.refusedBlocks())
                .failedBlocks(tally.failedBlocks())
                .droppedFiles(droppedFiles)
                .truncatedFiles(truncatedFiles)
                .requests(tally.requests())
                .bytesRead(tally.bytesRead())
                .memoryBudgetBytes(forHot.bytes())
                .seconds(Units.significant((System.nanoTime() - startNanos) / 1e9))
                .build();
    }

    private void countIfShortened(Snapshot.Entry entry) {
        Path file = cluster.pathOf(entry.file());
        if (file.toFile().length() / Units.BLOCK_BYTES < entry.cached().length()) {
            droppedFiles += Files.notExists(file) ? 1 : 0;
            truncatedFiles += Files.exists(file) ? 1 : 0;
        }
    }

    /** Returns false if it was stopped. */
    private boolean load(Function<Snapshot.Entry, BitSet> part, BlockBudget budget, boolean mayReadGaps)
            throws IOException {
        try (Wanted wanted = wanted()) {
            SnapshotPredictor predictor = new SnapshotPredictor(
                    () -> wanted.next()
                            .map(entry ->
                                    admit(new FileBlocks(cluster.pathOf(entry.file()), part.apply(entry)), budget)),
                    mayReadGaps,
                    tally);
            try (PrefetchService service = PrefetchService.on(predictor, disks, warnings::add)) {
                service.runUntil(() -> {
                    showProgress(budget);
                    return predictor.isDone() || stopped.getAsBoolean();
                });
                return predictor.isDone();
            }
        }
    }

    /** What is cached already pushes nothing out, but counts towards what the user has allowed. */
    private FileBlocks admit(FileBlocks wanted, BlockBudget budget) {
        if (request.memoryBytes().isEmpty()) {
            budget.take(tally.sift(wanted).blocks());
            return wanted;
        }
        long missingBefore = tally.missingBlocks();
        budget.take(wanted.blocks());
        tally.sift(wanted);
        budget.giveBack(tally.missingBlocks() - missingBefore);
        return wanted;
    }

    private void showProgress(BlockBudget budget) {
        if (System.nanoTime() - updatedNanos >= UPDATE_NANOS) {
            updatedNanos = System.nanoTime();
            progress.update(
                    "loading", (double) (tally.blocks() + budget.refusedBlocks()) / (double) Math.max(1, wantedBlocks));
        }
    }

    private void noteFailure(String failure) {
        firstFailure = firstFailure.or(() -> Optional.of(failure));
    }

    private MemoryRoom roomOf(MemoryRoom.Kind kind) {
        return MemoryRoom.find(
                        request.memoryBytes().isPresent() ? MemoryRoom.Kind.AVAILABLE : kind,
                        SystemFiles.REAL,
                        serverPid)
                .budget(SHARE_OF_MEMORY, request.memoryBytes());
    }

    private Wanted wanted() throws IOException {
        if (request.snapshot().isEmpty()) {
            Iterator<RelationFile> files = chosen.stream()
                    .flatMap(relation -> cluster.filesOf(relation).stream())
                    .iterator();
            return () -> Optional.ofNullable(files.hasNext() ? files.next() : null)
                    .map(file -> {
                        BitSet all = new BitSet();
                        all.set(0, Math.toIntExact(cluster.pathOf(file).toFile().length() / Units.BLOCK_BYTES));
                        return new Snapshot.Entry(file, all, new BitSet());
                    });
        }
        Snapshot snapshot = new Snapshot(request.snapshot().get(), Snapshot.Origin.of(data));
        return new Wanted() {
            @Override
            public Optional<Snapshot.Entry> next() throws IOException {
                Optional<Snapshot.Entry> entry = snapshot.next();
                while (entry.isPresent()
                        && !chosen.isEmpty()
                        && !chosen.contains(entry.get().file().relation())) {
                    entry = snapshot.next();
                }
                return entry;
            }

            @Override
            public void close() throws IOException {
                snapshot.close();
            }
        };
    }

    /** How many blocks loading these could bring in, with every gap that the stream might read through. */
    private static long mostBlocksRead(BitSet blocks) {
        long count = blocks.cardinality();
        for (int gap = blocks.nextClearBit(Math.max(0, blocks.nextSetBit(0))); gap < blocks.length(); ) {
            int next = blocks.nextSetBit(gap);
            count += next - gap <= Batch.WIDEST_GAP_BLOCKS ? next - gap : 0;
            gap = blocks.nextClearBit(next);
        }
        return count;
    }
}

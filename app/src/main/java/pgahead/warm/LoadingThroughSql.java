package pgahead.warm;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.stream.LongStream;
import pgahead.host.Host;
import pgahead.host.MemoryRoom;
import pgahead.postgres.client.Row;
import pgahead.postgres.client.Session;
import pgahead.postgres.client.SqlFailure;
import pgahead.postgres.datadir.RelationFile;
import pgahead.postgres.live.Catalog;
import pgahead.postgres.live.LiveServer;
import pgahead.prefetch.budget.Pacer;
import pgahead.result.ResultFormat;
import pgahead.stream.engine.Clock;
import pgahead.stream.engine.RateLimiter;
import pgahead.util.BadInputException;
import pgahead.util.Progress;
import pgahead.util.Units;

/** Loads a snapshot with {@code pg_prewarm}, where the server's files are out of reach. */
final class LoadingThroughSql {
    private static final Duration STATEMENT_TIME = Duration.ofSeconds(30);

    /** Asked for at once, and so as many reads as may be under way. The relation is locked only for one such batch. */
    private static final int BATCH_BLOCKS = 64;

    /** A batch goes to the disk in a moment, so under a cap it must be a small part of a second's worth. */
    private static final int BATCHES_PER_SECOND = 10;

    private static final String INSUFFICIENT_PRIVILEGE = "42501";

    private final Session session;
    private final Loading.Request request;
    private final Progress progress;
    private final BooleanSupplier stopped;
    private final Snapshot.Origin origin;
    private final String schema;
    private final long database;
    private final long sharedBufferBlocks;
    private final BlockBudget budget;
    private final RateLimiter limiter;
    private final Pacer pacer;
    private final Set<RelationFile> droppedFiles = new HashSet<>();
    private final Set<RelationFile> truncatedFiles = new HashSet<>();
    private Map<RelationFile, BitSet> alreadyBuffered = Map.of();
    private long wantedBlocks;
    private long loadedBlocks;
    private long cachedBlocks;
    private long missingBlocks;
    private long elsewhereBlocks;
    private long forbiddenBlocks;

    LoadingThroughSql(Session session, Loading.Request request, Progress progress, BooleanSupplier stopped)
            throws IOException {
        this.session = session;
        this.request = request;
        this.progress = progress;
        this.stopped = stopped;
        origin = Snapshot.Origin.of(session);
        schema = Catalog.schemaOf("pg_prewarm", session)
                .orElseThrow(
                        () -> new BadInputException(
                                "without -D, loading needs pg_prewarm in this database. Run CREATE EXTENSION pg_prewarm, on the primary if this is a standby"));
        Row server = session.rows(
                        "SELECT oid, (SELECT setting FROM pg_catalog.pg_settings WHERE name = 'shared_buffers') AS buffers FROM pg_catalog.pg_database WHERE datname = pg_catalog.current_database()")
                .getFirst();
        database = server.whole("oid");
        sharedBufferBlocks = server.whole("buffers");
        budget = new BlockBudget(new MemoryRoom(
                request.memoryBytes().orElse(sharedBufferBlocks * Units.BLOCK_BYTES),
                request.memoryBytes().isPresent() ? "--memory" : "shared_buffers"));
        limiter = new RateLimiter(request.limit().maxIops(), request.limit().maxBytesPerSecond(), Clock.SYSTEM);
        pacer = new Pacer(Pacer.gaugeOf(new LiveServer(session), () -> session), Clock.SYSTEM);
    }

    Loading.Result run() throws IOException {
        long startNanos = System.nanoTime();
        SnapshotSource source = request.snapshot().orElseThrow();
        Snapshot.verify(source);
        Snapshot.forEach(source, origin, entry -> {
            wantedBlocks += entry.cached().cardinality();
            return true;
        });
        // Without pg_buffercache, what is there already is just asked for again.
        alreadyBuffered =
                SharedBuffers.ofServer(session, origin.blocksPerFile(), _ -> {}).blocks();
        boolean complete = Snapshot.forEach(source, origin, entry -> load(entry.file(), entry.buffered()))
                && Snapshot.forEach(source, origin, entry -> load(entry.file(), entry.unbuffered()));
        List<String> warnings = new ArrayList<>();
        if (elsewhereBlocks > 0) {
            warnings.add(Units.size(elsewhereBlocks * Units.BLOCK_BYTES)
                    + " are in other databases; connect to each, and load the snapshot again.");
        }
        if (forbiddenBlocks > 0) {
            warnings.add(Units.size(forbiddenBlocks * Units.BLOCK_BYTES)
                    + " are in relations that this role may not read; the tables' owner may read all of theirs.");
        }
        if (pacer.rested().isPositive()) {
            warnings.add(Loading.YIELDED);
        }
        budget.warning(wantedBlocks).ifPresent(warnings::add);
        return LoadingResultBuilder.builder()
                .format(ResultFormat.CURRENT)
                .command("warm load")
                .machine(Host.withoutDisk())
                .warnings(warnings)
                .complete(complete)
                .blocks(wantedBlocks)
                .loadedBlocks(loadedBlocks)
                .alreadyCachedBlocks(cachedBlocks)
                .missingBlocks(missingBlocks + elsewhereBlocks + forbiddenBlocks)
                .overBudgetBlocks(budget.refusedBlocks())
                .droppedFiles(droppedFiles.size())
                .truncatedFiles(truncatedFiles.size())
                .requests(loadedBlocks)
                .bytesRead(loadedBlocks * Units.BLOCK_BYTES)
                .memoryBudgetBytes(budget.room.bytes())
                .seconds(Units.significant((double) (System.nanoTime() - startNanos) / 1e9))
                .build();
    }

    /** Returns false if it was stopped. */
    private boolean load(RelationFile file, BitSet blocks) throws IOException {
        if (file.database() != database && file.database() != 0) {
            elsewhereBlocks += blocks.cardinality();
            return true;
        }
        int kept = budget.take(blocks);
        BitSet lacking = (BitSet) blocks.clone();
        lacking.andNot(alreadyBuffered.getOrDefault(file, new BitSet()));
        cachedBlocks += kept - lacking.cardinality();
        int batchBlocks = Math.clamp(
                (long) (request.limit().readsPerSecond(Units.BLOCK_BYTES) / BATCHES_PER_SECOND), 1, BATCH_BLOCKS);
        long[] numbers = lacking.stream()
                .mapToLong(block -> (long) file.segment() * origin.blocksPerFile() + block)
                .toArray();
        for (int done = 0; done < numbers.length; ) {
            if (!pacer.awaitTurn(stopped) || stopped.getAsBoolean()) {
                return false;
            }
            long[] batch = Arrays.copyOfRange(numbers, done, Math.min(numbers.length, done + batchBlocks));
            limiter.acquire(batch.length, (long) batch.length * Units.BLOCK_BYTES);
            try {
                int read = pacer.run(
                        () -> session.rolledBack(true, STATEMENT_TIME, () -> prewarm(file, batch)), count -> count > 0);
                loadedBlocks += read;
                done += read;
                if (read < batch.length) {
                    missingBlocks += numbers.length - done;
                    budget.giveBack(numbers.length - done);
                    break;
                }
            } catch (SqlFailure refused) {
                if (!refused.state().equals(INSUFFICIENT_PRIVILEGE)) {
                    throw new IOException("cannot load " + file.locator() + ": " + refused.getMessage(), refused);
                }
                forbiddenBlocks += numbers.length - done;
                budget.giveBack(numbers.length - done);
                break;
            }
            progress.update(
                    "loading",
                    Math.min(
                            1,
                            (double) (loadedBlocks + cachedBlocks)
                                    / (double) Math.min(wantedBlocks, budget.room.bytes() / Units.BLOCK_BYTES)));
        }
        return true;
    }

    /** Returns how many of the blocks exist. Asking the kernel for all of them first makes the reads overlap, in every version. */
    private int prewarm(RelationFile file, long[] blocks) throws IOException {
        String fork = RelationFile.forkName(file.fork());
        Row relation = session.rows(
                        "SELECT oid::pg_catalog.oid, pg_catalog.pg_relation_size(oid, ?) AS bytes FROM pg_catalog.pg_filenode_relation(?::pg_catalog.oid, ?::pg_catalog.oid) AS found (oid)",
                        List.of(fork, String.valueOf(file.tablespace()), String.valueOf(file.fileNumber())))
                .getFirst();
        long endBlock = Long.parseLong(relation.optional("bytes").orElse("0")) / Units.BLOCK_BYTES;
        List<String> existing = LongStream.of(blocks)
                .filter(block -> block < endBlock)
                .mapToObj(String::valueOf)
                .toList();
        if (existing.size() < blocks.length) {
            (relation.optional("bytes").isEmpty() ? droppedFiles : truncatedFiles).add(file);
        }
        // More than shared buffers hold would push out the hottest, which came first.
        for (String mode : existing.isEmpty()
                ? List.<String>of()
                : List.of("prefetch", loadedBlocks + cachedBlocks < sharedBufferBlocks ? "buffer" : "read")) {
            session.rows(
                    "SELECT pg_catalog.count(" + schema
                            + ".pg_prewarm(?::pg_catalog.oid, ?, ?, block, block)) FROM pg_catalog.unnest(?::int8[]) AS block",
                    List.of(relation.text("oid"), mode, fork, "{" + String.join(",", existing) + "}"));
        }
        return existing.size();
    }
}

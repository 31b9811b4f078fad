package pgahead.warm;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.ToIntFunction;
import pgahead.host.Host;
import pgahead.host.Machine;
import pgahead.host.SystemFiles;
import pgahead.pagecache.CachedFile;
import pgahead.postgres.client.Session;
import pgahead.postgres.datadir.ClusterFiles;
import pgahead.postgres.datadir.DataDirectory;
import pgahead.postgres.datadir.RelationFile;
import pgahead.result.ResultFile;
import pgahead.result.ResultFormat;
import pgahead.util.BadInputException;
import pgahead.util.DurableFiles;
import pgahead.util.Io;
import pgahead.util.Units;
import pgahead.util.UntrustedException;

/** Records what is cached now. */
public final class Saving {
    /** Where the snapshot goes. */
    public sealed interface Destination {}

    public record ToFile(Path path, Guard guard) implements Destination {}

    /** Whether so many blocks may replace a snapshot of which {@code earlierBlocks} still exist. */
    public interface Guard {
        Guard NONE = (_, _) -> true;

        /** A cache that holds less than half of the last snapshot has not yet warmed up. */
        Guard HALF = (blocks, earlierBlocks) -> 2 * blocks >= earlierBlocks;

        boolean allows(long blocks, long earlierBlocks);
    }

    public record ToPipe(OutputStream stream) implements Destination {}

    /**
     * What {@code warm save} prints.
     *
     * @param sharedBuffersFrom {@code pg_buffercache}, {@code autoprewarm.blocks}, or the snapshot that was given
     * @param unknownFiles those of which the kernel would not tell what is cached
     */
    public record Result(
            @JsonProperty("format") int format,
            @JsonProperty("command") String command,
            @JsonProperty("machine") Machine machine,
            @JsonProperty("warnings") List<String> warnings,
            @JsonProperty("blocks") long blocks,
            @JsonProperty("files") long files,
            @JsonProperty("shared_buffer_blocks") long sharedBufferBlocks,
            @JsonProperty("shared_buffers_from") Optional<String> sharedBuffersFrom,
            @JsonProperty("unknown_files") long unknownFiles,
            @JsonProperty("snapshot_bytes") long snapshotBytes) {}

    private final Snapshot.Origin origin;
    private final List<String> warnings;
    private long blocks;
    private long files;
    private long bufferedBlocks;
    private long unknownFiles;

    private Saving(Snapshot.Origin origin, List<String> warnings) {
        this.origin = origin;
        this.warnings = warnings;
    }

    static Result save(DataDirectory data, Optional<Session> session, Destination destination) throws IOException {
        ClusterFiles cluster = ClusterFiles.of(data);
        List<String> warnings = new ArrayList<>();
        SharedBuffers buffers = SharedBuffers.read(cluster, session, warnings::add);
        Saving saving = new Saving(Snapshot.Origin.of(data), warnings);
        long bytes = saving.write(
                destination,
                sink -> saving.listCached(cluster, buffers, sink),
                entry -> blocksThatExist(entry, cluster));
        return saving.result(Host.inspect(data.path(), SystemFiles.REAL).machine(), buffers.source(), bytes);
    }

    static Result saveFrom(SnapshotSource source, DataDirectory data, Destination destination) throws IOException {
        Snapshot.verify(source);
        ClusterFiles cluster = ClusterFiles.of(data);
        Saving saving = new Saving(Snapshot.Origin.of(data), new ArrayList<>());
        long bytes = saving.write(
                destination,
                sink -> Snapshot.forEach(source, saving.origin, entry -> {
                    saving.add(entry, sink);
                    return true;
                }),
                entry -> blocksThatExist(entry, cluster));
        return saving.result(
                Host.inspect(data.path(), SystemFiles.REAL).machine(),
                Optional.of(source.name()).filter(_ -> saving.bufferedBlocks > 0),
                bytes);
    }

    /** A table that has been dropped or truncated must not make every later snapshot look cold. */
    private static int blocksThatExist(Snapshot.Entry entry, ClusterFiles cluster) {
        long length = cluster.pathOf(entry.file()).toFile().length() / Units.BLOCK_BYTES;
        return entry.cached().get(0, Math.toIntExact(length)).cardinality();
    }

    /** Of shared buffers alone, where the server's files are out of reach. */
    static Result saveThroughSql(Session session, Destination destination) throws IOException {
        Snapshot.Origin origin = Snapshot.Origin.of(session);
        List<String> warnings = new ArrayList<>();
        SharedBuffers buffers = SharedBuffers.ofServer(session, origin.blocksPerFile(), warnings::add);
        if (buffers.source().isEmpty()) {
            throw new BadInputException(
                    warnings.isEmpty()
                            ? "without -D, saving needs pg_buffercache in this database. Run CREATE EXTENSION pg_buffercache, on the primary if this is a standby"
                            : warnings.getFirst());
        }
        Saving saving = new Saving(origin, warnings);
        long bytes = saving.write(
                destination,
                sink -> {
                    for (Map.Entry<RelationFile, BitSet> file : new TreeMap<>(buffers.blocks()).entrySet()) {
                        saving.add(new Snapshot.Entry(file.getKey(), file.getValue(), file.getValue()), sink);
                    }
                },
                entry -> entry.cached().cardinality());
        return saving.result(Host.withoutDisk(), buffers.source(), bytes);
    }

    /** Returns the snapshot's size. */
    private long write(
            Destination destination,
            Io.Consumer<Io.Consumer<Snapshot.Entry>> content,
            ToIntFunction<Snapshot.Entry> stillThere)
            throws IOException {
        return switch (destination) {
            case ToPipe(OutputStream stream) -> {
                ByteArrayOutputStream whole = new ByteArrayOutputStream();
                Snapshot.write(whole, origin, content);
                whole.writeTo(stream);
                stream.flush();
                yield whole.size();
            }
            case ToFile(Path path, Guard guard) -> {
                ResultFile.checkSavable(path);
                if (Files.exists(path) && !Files.isRegularFile(path)) {
                    throw new BadInputException(
                            "cannot save to " + path + ": a snapshot must be a regular file, or - for standard output");
                }
                long earlierBlocks = guard.equals(Guard.NONE) ? 0 : blocksIn(path, stillThere);
                DurableFiles.replace(path, file -> {
                    Snapshot.write(file, origin, content);
                    if (!guard.allows(blocks, earlierBlocks)) {
                        throw new UntrustedException("nothing was saved, since the cache looks cold: it holds "
                                + Units.size(blocks * Units.BLOCK_BYTES) + ", and the snapshot in " + path + " has "
                                + Units.size(earlierBlocks * Units.BLOCK_BYTES)
                                + ". Load that with pgahead warm load, or replace it all the same with --force");
                    }
                });
                yield Files.size(path);
            }
        };
    }

    /** None unless it is a whole snapshot of this cluster. */
    private long blocksIn(Path path, ToIntFunction<Snapshot.Entry> stillThere) throws IOException {
        long[] count = {0};
        try {
            SnapshotSource source = SnapshotSource.of(path);
            Snapshot.verify(source);
            Snapshot.forEach(source, origin, entry -> {
                count[0] += stillThere.applyAsInt(entry);
                return true;
            });
            return count[0];
        } catch (BadInputException useless) {
            return 0;
        }
    }

    private Result result(Machine machine, Optional<String> sharedBuffersFrom, long bytes) {
        if (unknownFiles > 0) {
            warnings.add(
                    Units.format("The page cache of %,d files is left out. %s", unknownFiles, CacheStatus.UNKNOWN));
        }
        return new Result(
                ResultFormat.CURRENT,
                "warm save",
                machine,
                warnings,
                blocks,
                files,
                bufferedBlocks,
                sharedBuffersFrom,
                unknownFiles,
                bytes);
    }

    private void add(Snapshot.Entry entry, Io.Consumer<Snapshot.Entry> sink) throws IOException {
        sink.accept(entry);
        files++;
        blocks += entry.cached().cardinality();
        bufferedBlocks += entry.buffered().cardinality();
    }

    private void listCached(ClusterFiles cluster, SharedBuffers buffers, Io.Consumer<Snapshot.Entry> sink)
            throws IOException {
        cluster.forEach(name -> CachedFile.with(cluster.pathOf(name), file -> {
            Optional<BitSet> inPageCache = file.cached();
            BitSet buffered = buffers.blocks().getOrDefault(name, new BitSet()).get(0, file.blockCount());
            BitSet cached = inPageCache.orElseGet(BitSet::new);
            cached.or(buffered);
            unknownFiles += inPageCache.isEmpty() ? 1 : 0;
            if (!cached.isEmpty()) {
                add(new Snapshot.Entry(name, cached, buffered), sink);
            }
        }));
        if (blocks == 0 && unknownFiles > 0) {
            // An empty snapshot must not replace a good one.
            throw new UntrustedException(
                    "nothing was saved. " + CacheStatus.UNKNOWN + " Run this as the server's user");
        }
    }
}

package pgahead.warm;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import pgahead.host.Host;
import pgahead.host.Machine;
import pgahead.host.SystemFiles;
import pgahead.pagecache.CachedFile;
import pgahead.postgres.client.Session;
import pgahead.postgres.datadir.ClusterFiles;
import pgahead.postgres.datadir.DataDirectory;
import pgahead.result.ResultFormat;
import pgahead.util.Io;
import pgahead.util.Units;
import pgahead.util.UntrustedException;

/** Records what is cached now. */
public final class Saving {
    /**
     * What {@code warm save} prints.
     *
     * @param sharedBuffersFrom {@code pg_buffercache} or {@code autoprewarm.blocks}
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

    private final ClusterFiles cluster;
    private final SharedBuffers buffers;
    private long blocks;
    private long files;
    private long bufferedBlocks;
    private long unknownFiles;

    private Saving(ClusterFiles cluster, SharedBuffers buffers) {
        this.cluster = cluster;
        this.buffers = buffers;
    }

    public static Result save(DataDirectory data, Optional<Session> session, Path snapshot) throws IOException {
        ClusterFiles cluster = ClusterFiles.of(data);
        List<String> warnings = new ArrayList<>();
        Saving saving = new Saving(cluster, SharedBuffers.read(cluster, session, warnings::add));
        Snapshot.write(snapshot, data.control(), saving::writeTo);
        if (saving.unknownFiles > 0) {
            warnings.add(Units.format(
                    "The page cache of %,d files is left out. %s", saving.unknownFiles, CacheStatus.UNKNOWN));
        }
        return new Result(
                ResultFormat.CURRENT,
                "warm save",
                Host.inspect(data.path(), SystemFiles.REAL).machine(),
                warnings,
                saving.blocks,
                saving.files,
                saving.bufferedBlocks,
                saving.buffers.source(),
                saving.unknownFiles,
                Files.size(snapshot));
    }

    private void writeTo(Io.Consumer<Snapshot.Entry> sink) throws IOException {
        cluster.forEach(name -> CachedFile.with(cluster.pathOf(name), file -> {
            Optional<BitSet> inPageCache = file.cached();
            BitSet buffered = buffers.blocks().getOrDefault(name, new BitSet()).get(0, file.blockCount());
            BitSet cached = inPageCache.orElseGet(BitSet::new);
            cached.or(buffered);
            unknownFiles += inPageCache.isEmpty() ? 1 : 0;
            if (!cached.isEmpty()) {
                sink.accept(new Snapshot.Entry(name, cached, buffered));
                files++;
                blocks += cached.cardinality();
                bufferedBlocks += buffered.cardinality();
            }
        }));
        if (blocks == 0 && unknownFiles > 0) {
            // An empty snapshot must not replace a good one.
            throw new UntrustedException(
                    "nothing was saved. " + CacheStatus.UNKNOWN + " Run this as the server's user");
        }
    }
}

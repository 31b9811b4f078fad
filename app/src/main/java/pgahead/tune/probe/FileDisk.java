package pgahead.tune.probe;

import java.io.IOException;
import java.util.Optional;
import pgahead.host.CpuTime;
import pgahead.host.Host;
import pgahead.host.Volume;
import pgahead.measure.ColdProof;
import pgahead.measure.ScratchFile;
import pgahead.stream.BlockFile;
import pgahead.stream.BlockSource;
import pgahead.stream.ReadMethod;
import pgahead.stream.ReadStream;
import pgahead.stream.engine.Policy;
import pgahead.stream.method.NativeFile;
import pgahead.stream.method.PreadMethod;
import pgahead.stream.reader.ReaderBuilder;
import pgahead.stream.reader.StreamReader;
import pgahead.util.Io;
import pgahead.util.LoadLimit;

/** A real disk, read through files on it. Every read adds to the proof that the device, and no cache, answered. */
final class FileDisk implements Disk, AutoCloseable {
    private final Io.Function<StreamReader, BlockFile> opener;
    private final long blocks;
    private final boolean direct;
    private final Host host;
    private final ColdProof proof;
    private final StreamReader reader;

    FileDisk(
            Io.Function<StreamReader, BlockFile> opener,
            long blocks,
            boolean direct,
            Host host,
            LoadLimit limit,
            ColdProof proof)
            throws IOException {
        this.opener = opener;
        this.blocks = blocks;
        this.direct = direct;
        this.host = host;
        this.proof = proof;
        reader = new ReaderBuilder()
                .method(ReadMethod.IO_URING)
                .workers(RandomReads.MAX_DEPTH)
                .direct(direct)
                .maxRequestsPerSecond(limit.maxIops())
                .maxBytesPerSecond(limit.bulkBytesPerSecond())
                .build();
    }

    /** Unless {@code direct}, reads are buffered, without read-ahead, and evicted before each trial. */
    static FileDisk of(ScratchFile scratch, boolean direct, Host host, LoadLimit limit, ColdProof proof)
            throws IOException {
        Io.Function<StreamReader, BlockFile> opener = reader -> {
            if (!direct) {
                proof.addResidency(scratch.evict(0, scratch.blocks()));
            }
            NativeFile handle = scratch.open(direct);
            handle.disableKernelReadAhead();
            return reader.adopt(handle);
        };
        return new FileDisk(opener, scratch.blocks(), direct, host, limit, proof);
    }

    @Override
    public long blocks() {
        return blocks;
    }

    @Override
    public boolean isDirect() {
        return direct;
    }

    @Override
    public Transfer read(BlockSource source, Policy policy) throws IOException {
        long bytesBefore = host.bytesReadFromStorage();
        try (BlockFile file = opener.apply(reader);
                ReadStream stream = reader.stream(
                        file, source, policy, depth -> depth == 0 ? new PreadMethod() : reader.openMethod(depth))) {
            while (stream.next()) {
                // Only the reads matter.
            }
            proof.addTrial(stream.statistics().bytes(), host.bytesReadFromStorage() - bytesBefore);
            return new Transfer(stream.statistics().bytes(), stream.statistics().throttled());
        }
    }

    @Override
    public Optional<Volume.Activity> activity() {
        return host.volume().activity();
    }

    @Override
    public Optional<Volume.Activity> readActivity() {
        return host.volume().readActivity();
    }

    @Override
    public Optional<CpuTime> cpuTime() {
        return CpuTime.read(host.files());
    }

    @Override
    public void close() {
        reader.close();
    }
}

package pgahead.stream.reader;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import pgahead.linux.LinuxFile;
import pgahead.linux.Mappings;
import pgahead.stream.BlockFile;
import pgahead.stream.BlockReader;
import pgahead.stream.BlockSource;
import pgahead.stream.ReadMethod;
import pgahead.stream.ReadStream;
import pgahead.stream.engine.BufferPool;
import pgahead.stream.engine.Clock;
import pgahead.stream.engine.FileHandle;
import pgahead.stream.engine.IoMethod;
import pgahead.stream.engine.OrderedStream;
import pgahead.stream.engine.Policy;
import pgahead.stream.engine.RateLimiter;
import pgahead.stream.engine.SegmentedFile;
import pgahead.stream.engine.SharedResource;
import pgahead.stream.engine.StreamParts;
import pgahead.stream.method.CacheFiller;
import pgahead.stream.method.ChannelFile;
import pgahead.stream.method.NativeFile;
import pgahead.stream.policy.AdaptivePolicy;
import pgahead.stream.policy.DeviceModel;

/** Assembles streams. Beyond the public interface, it lets pgahead's own modules bring a policy or a method. */
public final class StreamReader implements BlockReader {
    /** Makes a stream's method, given the most reads that its policy keeps in flight. */
    @FunctionalInterface
    public interface MethodFactory {
        IoMethod open(int maxDepth) throws IOException;
    }

    private final int blockBytes;
    private final boolean direct;
    private final boolean nativeCalls;
    private final @Nullable Policy fixed;
    private final DeviceModel device = new DeviceModel();
    /** The adaptive policy decides for each read whether the kernel may read ahead. */
    private final boolean kernelReadsAhead;

    private final BufferPool pool;
    private final RateLimiter limiter;
    private final Methods methods;
    private final SharedResource resources;

    @SuppressWarnings("MustBeClosedChecker") // Closed with the other resources.
    StreamReader(ReaderBuilder settings) throws IOException {
        blockBytes = settings.blockBytes;
        direct = settings.direct;
        nativeCalls = settings.nativeCalls;
        fixed = settings.fixed;

        if (settings.peakIops > 0) {
            device.assume(settings.peakIops, settings.peakBytesPerSecond);
        }
        kernelReadsAhead = fixed != null || settings.method == ReadMethod.PREAD;
        limiter = new RateLimiter(settings.requestsPerSecond, settings.bytesPerSecond, Clock.SYSTEM);
        Arena arena = Arena.ofShared();
        MemorySegment memory = nativeCalls
                ? Mappings.anonymous(settings.memoryBytes(), arena)
                : arena.allocate(settings.memoryBytes(), LinuxFile.DIRECT_ALIGNMENT_BYTES);
        if (direct) {
            // btrfs may send a direct read into untouched memory through the page cache.
            memory.fill((byte) 0);
        }
        pool = new BufferPool(memory, blockBytes);
        methods = new Methods(settings);
        resources = new SharedResource("the reader", () -> {
            methods.close();
            arena.close();
        });
    }

    @Override
    public BlockFile open(Path path) throws IOException {
        return open(List.of(path), Long.MAX_VALUE);
    }

    @Override
    public BlockFile open(List<Path> segments, long blocksPerSegment) throws IOException {
        if (segments.isEmpty() || blocksPerSegment < 1) {
            throw new IllegalArgumentException("there must be at least one segment, of at least one block");
        }
        List<FileHandle> handles = new ArrayList<>();
        try {
            for (Path path : segments) {
                handles.add(openOne(path, path.toString()));
            }
        } catch (IOException | RuntimeException failure) {
            handles.forEach(FileHandle::close);
            throw failure;
        }
        return new SegmentedFile(handles, blocksPerSegment, blockBytes, direct);
    }

    /** Opens a file that goes by another name in messages. */
    public BlockFile open(Path path, String name) throws IOException {
        return adopt(openOne(path, name));
    }

    /** Takes over a file that was opened to suit this reader. */
    public BlockFile adopt(FileHandle handle) {
        return new SegmentedFile(handle, blockBytes, direct);
    }

    @Override
    public ReadStream stream(BlockFile file, BlockSource source) throws IOException {
        return stream(file, source, newPolicy(source));
    }

    @Override
    public ReadStream prefetch(BlockFile file, BlockSource source) throws IOException {
        if (direct) {
            throw new IllegalStateException("a direct reader bypasses the page cache, and so cannot fill it");
        }
        UnaryOperator<FileHandle> filler = nativeCalls ? CacheFiller.factory() : UnaryOperator.identity();
        return stream(
                own(file).fillingCacheWith(filler),
                source,
                fixed != null ? fixed : new AdaptivePolicy(device, blockBytes, source, true),
                _ -> openPrefetchMethod());
    }

    /** The policy that a stream of this reader gets unless it brings its own. */
    public Policy newPolicy(BlockSource source) {
        return fixed != null ? fixed : new AdaptivePolicy(device, blockBytes, source, false);
    }

    public ReadStream stream(BlockFile file, BlockSource source, Policy policy) throws IOException {
        return stream(file, source, policy, this::openMethod);
    }

    public ReadStream stream(BlockFile file, BlockSource source, Policy policy, MethodFactory factory)
            throws IOException {
        SegmentedFile segments = own(file);
        List<Runnable> undo = new ArrayList<>();
        try {
            resources.retain();
            undo.add(resources::release);
            segments.descriptors().retain();
            undo.add(segments.descriptors()::release);
            IoMethod method = factory.open(policy.maxDepth());
            undo.add(method::close);
            Runnable onClose = () -> undo.reversed().forEach(Runnable::run);
            return new OrderedStream(
                    segments, source, new StreamParts(method, policy, pool, limiter, Clock.SYSTEM, onClose));
        } catch (IOException | RuntimeException failure) {
            undo.reversed().forEach(Runnable::run);
            throw failure;
        }
    }

    /** The method that a stream opened now, on this thread, would use. */
    public IoMethod openMethod(int maxDepth) {
        return methods.open(maxDepth);
    }

    /** The same for a stream that only fills the page cache. */
    public IoMethod openPrefetchMethod() {
        return methods.openForPrefetch();
    }

    @Override
    public Optional<String> fallbackReason() {
        return methods.fallbackReason();
    }

    @Override
    public void close() {
        resources.close();
    }

    private FileHandle openOne(Path path, String name) throws IOException {
        if (!nativeCalls) {
            return new ChannelFile(path);
        }
        NativeFile file = NativeFile.open(path, name, direct);
        if (!kernelReadsAhead) {
            file.disableKernelReadAhead();
        }
        return file;
    }

    private SegmentedFile own(BlockFile file) {
        if (file instanceof SegmentedFile segments
                && segments.blockBytes() == blockBytes
                && segments.isDirect() == direct) {
            return segments;
        }
        throw new IllegalArgumentException("the file was opened by a reader with other settings");
    }
}

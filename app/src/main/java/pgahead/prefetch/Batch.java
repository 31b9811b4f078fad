package pgahead.prefetch;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import pgahead.pagecache.FileBlocks;
import pgahead.pagecache.Loader;
import pgahead.pagecache.Tally;
import pgahead.prefetch.budget.Priority;

/** A forecast of blocks that may come in any order. They go in the order of their files, so that neighbours share a read. */
public final class Batch implements Forecast {
    /** The adaptive policy reads through no longer gap. */
    public static final int WIDEST_GAP_BLOCKS = 32;

    /** With so few blocks there is nothing to learn of the disk, and all are best asked for at once. */
    private static final int FEW_BLOCKS = 256;

    private final Deque<FileBlocks> files = new ArrayDeque<>();
    private final Priority priority;
    private final long leadBlocks;
    private final boolean mayReadGaps;
    private final Tally tally;
    private long blocksLeft;
    private int readsUnderWay;

    /** Reading through gaps is faster on many devices, but also caches blocks that nobody asked for. */
    public Batch(Priority priority, long leadBlocks, boolean mayReadGaps, Tally tally) {
        this.priority = priority;
        this.leadBlocks = leadBlocks;
        this.mayReadGaps = mayReadGaps;
        this.tally = tally;
    }

    /** Takes over blocks that have just been {@linkplain Tally#sift sifted}. */
    public void add(FileBlocks lacking) {
        if (!lacking.blocks().isEmpty()) {
            files.add(lacking);
            blocksLeft += lacking.blocks().cardinality();
        }
    }

    public long blocksLeft() {
        return blocksLeft;
    }

    @Override
    public State state() {
        return !files.isEmpty() ? State.NEEDED : readsUnderWay > 0 ? State.COVERED : State.OVER;
    }

    @Override
    public Priority priority() {
        return priority;
    }

    @Override
    public long leadBlocks() {
        return leadBlocks;
    }

    @Override
    public Path nextFile() {
        return files.getFirst().file();
    }

    @Override
    public Optional<Loader.Run> next(Loader.CacheView cache, int mostBlocks) throws IOException {
        Path file = nextFile();
        BitSet blocks = files.getFirst().blocks();
        int first = blocks.nextSetBit(0);
        // The server may have read it while the batch waited.
        boolean lacks = cache.lacks(file, first);
        int count = 1;
        while (lacks && count < mostBlocks && blocks.get(first + count)) {
            count++;
        }
        take(first, first + count, count);
        if (!lacks) {
            tally.passOver(file);
            return Optional.empty();
        }
        readsUnderWay++;
        return Optional.of(new Loader.Run(file, first, count));
    }

    @Override
    public Tally tally() {
        return tally;
    }

    @Override
    public void arrived(Loader.Run run) {
        readsUnderWay--;
    }

    /** Whether the stream's adaptive policy could do better than a read for each run. */
    boolean isWorthPlanning() {
        return mayReadGaps && blocksLeft > FEW_BLOCKS;
    }

    /** Hands over its first blocks, from one directory and so from one disk. */
    List<FileBlocks> slice(int mostBlocks, int mostFiles) {
        List<FileBlocks> slice = new ArrayList<>();
        Path first = nextFile();
        for (int left = mostBlocks;
                left > 0
                        && slice.size() < mostFiles
                        && !files.isEmpty()
                        && Objects.equals(nextFile().getParent(), first.getParent()); ) {
            FileBlocks part = files.getFirst().first(left);
            int count = part.blocks().cardinality();
            slice.add(part);
            take(0, part.blocks().length(), count);
            left -= count;
        }
        return slice;
    }

    private void take(int fromBlock, int toBlock, int count) {
        files.getFirst().blocks().clear(fromBlock, toBlock);
        blocksLeft -= count;
        if (files.getFirst().blocks().isEmpty()) {
            files.removeFirst();
        }
    }
}

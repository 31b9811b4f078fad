package pgahead.linux;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.BitSet;

/**
 * Shows which pages of a file are in the page cache, without touching any, to one thread. It uses {@code mincore},
 * because {@code cachestat} only counts, and reports zeros on overlays.
 */
public final class Residency implements AutoCloseable {
    /** Further past the end of a file than any folio reaches. */
    private static final long PROBE_BEYOND_BYTES = 1L << 30;

    private static final int STEP_PAGES = 8192;

    private final Arena arena = Arena.ofConfined();
    private final int pageBytes = Mappings.pageBytes();
    private final long probeOffset;
    private final MemorySegment mapping;
    private final MemorySegment flags;

    Residency(int descriptor, long fileBytes) throws ErrnoException {
        probeOffset = (fileBytes + PROBE_BEYOND_BYTES) & -pageBytes;
        try {
            mapping = Mappings.map(
                    descriptor, 0, probeOffset + pageBytes, Mappings.PROT_READ, Mappings.MAP_SHARED, arena);
        } catch (ErrnoException refused) {
            arena.close();
            throw refused;
        }
        flags = arena.allocate(Math.min(STEP_PAGES, fileBytes / pageBytes + 2));
    }

    /** To one who neither owns a file nor may write it, the kernel calls every page cached, even one that cannot be. */
    public boolean isTruthful() throws ErrnoException {
        query(probeOffset, 1);
        return (flags.get(JAVA_BYTE, 0) & 1) == 0;
    }

    /** Sets the bit of each block, from {@code first} up to {@code end}, whose pages are all cached. */
    public void markCached(int blockBytes, int first, int end, BitSet cached) throws ErrnoException {
        int stepBlocks = (int) Math.max(1, (flags.byteSize() - 1) * pageBytes / blockBytes);
        for (int from = first; from < end; from += stepBlocks) {
            int to = Math.min(end, from + stepBlocks);
            long firstPage = (long) from * blockBytes / pageBytes;
            long pages = Math.ceilDiv((long) to * blockBytes, pageBytes) - firstPage;
            query(firstPage * pageBytes, pages);
            byte[] resident = flags.asSlice(0, pages).toArray(JAVA_BYTE);
            int shift = Integer.numberOfTrailingZeros(pageBytes);
            for (int block = from; block < to; block++) {
                int page = (int) ((((long) block * blockBytes) >> shift) - firstPage);
                int lastPage = (int) ((((block + 1L) * blockBytes - 1) >> shift) - firstPage);
                int all = 1;
                for (; page <= lastPage; page++) {
                    all &= resident[page];
                }
                if (all != 0) {
                    cached.set(block);
                }
            }
        }
    }

    /** The share of a range, 0 to 1, that is cached. */
    public double share(long offset, long bytes) throws ErrnoException {
        long firstPage = offset / pageBytes;
        long endPage = Math.ceilDiv(offset + bytes, pageBytes);
        long residentPages = 0;
        for (long from = firstPage; from < endPage; from += flags.byteSize()) {
            long pages = Math.min(flags.byteSize(), endPage - from);
            query(from * pageBytes, pages);
            for (long page = 0; page < pages; page++) {
                residentPages += flags.get(JAVA_BYTE, page) & 1;
            }
        }
        return (double) residentPages / Math.max(1, endPage - firstPage);
    }

    @Override
    public void close() {
        arena.close();
    }

    private void query(long offset, long pages) throws ErrnoException {
        MemorySegment range = mapping.asSlice(offset, pages * pageBytes);
        MemorySegment answer = flags.asSlice(0, pages);
        ErrnoException.check(
                Syscall.call(Syscall.MINCORE, range.address(), range.byteSize(), answer.address(), 0, 0, 0),
                "cannot see what is cached");
    }
}

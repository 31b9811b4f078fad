package pgahead.stream;

/** How reads reach the kernel. Outside Linux, reads go through {@code FileChannel}, inline or on workers. */
public enum ReadMethod {
    /** The best that the system and the calling thread allow. */
    AUTO,
    /** Each read blocks when its block is needed; only the kernel's own read-ahead runs ahead. */
    PREAD,
    /** {@code posix_fadvise} starts the read, and {@code pread} collects it. Useless for direct reads, so refused. */
    FADVISE,
    /** A pool of threads makes blocking reads. */
    WORKER,
    /** One ring for each stream. Falls back to {@link #WORKER} on virtual threads and where the kernel refuses. */
    IO_URING
}

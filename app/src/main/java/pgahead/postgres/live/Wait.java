package pgahead.postgres.live;

import java.util.Locale;

/** What a process is doing, by its wait event. */
public enum Wait {
    /** In a read call, whether the kernel has the page or not. */
    OWN_READ,
    /** Asking the kernel to read ahead. */
    PREFETCH,
    /** For a read that an I/O worker or io_uring makes. */
    ASYNCHRONOUS_READ,
    /** For a page that another process is reading. */
    OTHERS_READ,
    CPU,
    LOCKS,
    WAL,
    TEMPORARY_FILES,
    WRITES,
    INTERNAL_LOCKS,
    CLIENT,
    SLEEP,
    /** For another of the server's processes. */
    OTHER,
    /** An extension's or a fork's event, or a rare one. It may or may not stand for reading. */
    UNKNOWN,
    /** For work to arrive, or for parallel workers, whose time is counted as theirs. */
    IDLE;

    /** Both are empty for a process that is running. Events were respelled in 17, so letter case is ignored. */
    public static Wait of(String type, String event) {
        return switch (event.toLowerCase(Locale.ROOT)) {
            case "" -> CPU;
            case "datafileread", "basebackupread" -> OWN_READ;
            // Neon reads from its page servers or its cache of them, and Aurora from a cache on a local disk.
            case "neon/ps_readio", "neon/ps_sendio", "neon/filecache_read", "auroraoptimizedreadscacheread" -> OWN_READ;
            case "datafileprefetch", "aioiouringsubmit" -> PREFETCH;
            case "aioiocompletion", "aioiouringexecution", "aiouringcompletion" -> ASYNCHRONOUS_READ;
            case "bufferio", "neon/filecache_cvwait" -> OTHERS_READ;
            case "executegather", "messagequeuereceive", "parallelfinish" -> IDLE;
            case "syncrep", "xactsync", "aurorastoragelogallocate", "neon/wal_download" -> WAL;
            case String name when name.startsWith("wal") && !type.equals("Activity") -> WAL;
            case String name when name.startsWith("buffile") -> TEMPORARY_FILES;
            case String name when name.startsWith("datafile") -> WRITES;
            case "neon/filecache_write" -> WRITES;
            case String name when type.equals("IO") && name.matches(".*(write|sync|flush)(update)?") -> WRITES;
            default ->
                switch (type) {
                    case "Lock", "BufferPin" -> LOCKS;
                    case "LWLock", "Buffer" -> INTERNAL_LOCKS;
                    case "Client" -> CLIENT;
                    case "Timeout" -> SLEEP;
                    case "Activity" -> IDLE;
                    case "IPC" -> OTHER;
                    default -> UNKNOWN;
                };
        };
    }

    public boolean isRead() {
        return this == OWN_READ || this == PREFETCH || this == ASYNCHRONOUS_READ || this == OTHERS_READ;
    }
}

package pgahead.postgres.settings;

import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;
import pgahead.util.Units;

/** The server settings that get advice, in the order shown, with the version that first has each and its default there. */
public enum Setting {
    RANDOM_PAGE_COST(13, "4"),
    EFFECTIVE_IO_CONCURRENCY(13, "1"),
    MAINTENANCE_IO_CONCURRENCY(13, "10"),
    IO_METHOD(18, "worker"),
    IO_WORKERS(18, "3"),
    IO_MIN_WORKERS(19, "2"),
    IO_MAX_WORKERS(19, "8"),
    IO_COMBINE_LIMIT(17, "128kB"),
    IO_MAX_COMBINE_LIMIT(18, "128kB"),
    EFFECTIVE_CACHE_SIZE(13, "4GB"),
    RECOVERY_PREFETCH(15, "try"),
    WAL_DECODE_BUFFER_SIZE(15, "512kB"),
    RECOVERY_INIT_SYNC_METHOD(14, "fsync");

    public static final int DEFAULT_WORKERS = 3;
    public static final int MAX_WORKERS = 32;

    /** Those that are ever advised. */
    public static final List<Integer> WORKER_COUNTS = List.of(4, 6, 8, 12, 16, 24, MAX_WORKERS);

    /** For each read that is to be at the disk. A worker is not reading while it is being woken and handed its next read. */
    public static final double WORKERS_PER_READ = 1.1;

    /** How many times faster a change that needs a restart must be, since a restart costs downtime and empties shared buffers. */
    public static final double LEAST_GAIN_FOR_RESTART = 1.5;

    private final int firstVersion;
    private final String firstDefault;

    Setting(int firstVersion, String firstDefault) {
        this.firstVersion = firstVersion;
        this.firstDefault = firstDefault;
    }

    public static Optional<Setting> named(String name) {
        return Stream.of(values())
                .filter(setting -> setting.settingName().equals(name))
                .findFirst();
    }

    /** The setting that says how many I/O workers are always running, in a version that has them. */
    public static Setting readyWorkers(int version) {
        return Feature.WORKER_POOL.isIn(version) ? IO_MIN_WORKERS : IO_WORKERS;
    }

    /** The most blocks that {@code io_combine_limit} takes. */
    public static int maxCombineBlocks(int version) {
        return IO_MAX_COMBINE_LIMIT.existsIn(version) ? 128 : 32;
    }

    public String settingName() {
        return name().toLowerCase(Locale.ROOT);
    }

    /** A file that names a setting which the server lacks stops it from starting. */
    public boolean existsIn(int version) {
        return version >= firstVersion && !(this == IO_WORKERS && Feature.WORKER_POOL.isIn(version));
    }

    /** Whether every server has it, even one that is older than pgahead knows. */
    public boolean existsInAnyVersion() {
        return this == RANDOM_PAGE_COST || this == EFFECTIVE_IO_CONCURRENCY || this == EFFECTIVE_CACHE_SIZE;
    }

    public String defaultIn(int version) {
        return isConcurrency() && Feature.ASYNCHRONOUS_IO.isIn(version) ? "16" : firstDefault;
    }

    /** What a bare number counts, if its value is a size; otherwise 0. */
    public int unitBytes() {
        return this == WAL_DECODE_BUFFER_SIZE ? 1 : firstDefault.endsWith("B") ? Units.BLOCK_BYTES : 0;
    }

    /** None if its value is a number. */
    public List<String> choices() {
        return switch (this) {
            case IO_METHOD -> List.of("sync", "worker", "io_uring");
            case RECOVERY_PREFETCH -> List.of("off", "on", "try");
            case RECOVERY_INIT_SYNC_METHOD -> List.of("fsync", "syncfs");
            default -> List.of();
        };
    }

    /** The setting above whose value this one has no effect. */
    public Optional<Setting> cap() {
        return switch (this) {
            case IO_MIN_WORKERS -> Optional.of(IO_MAX_WORKERS);
            case IO_COMBINE_LIMIT -> Optional.of(IO_MAX_COMBINE_LIMIT);
            default -> Optional.empty();
        };
    }

    public boolean isConcurrency() {
        return this == EFFECTIVE_IO_CONCURRENCY || this == MAINTENANCE_IO_CONCURRENCY;
    }

    public boolean isWorkerCount() {
        return this == IO_WORKERS || this == IO_MIN_WORKERS || this == IO_MAX_WORKERS;
    }

    /** Whether it has no bearing on queries. */
    public boolean isForRecovery() {
        return this == RECOVERY_PREFETCH || this == WAL_DECODE_BUFFER_SIZE || this == RECOVERY_INIT_SYNC_METHOD;
    }

    public boolean isTablespaceOption() {
        return this == RANDOM_PAGE_COST || isConcurrency();
    }

    /** Whether a session can change it for itself. */
    public boolean isPerSession() {
        return !needsRestart() && !isWorkerCount() && !isForRecovery();
    }

    public boolean needsRestart() {
        return this == IO_METHOD || this == IO_MAX_COMBINE_LIMIT || this == WAL_DECODE_BUFFER_SIZE;
    }
}

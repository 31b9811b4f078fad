package pgahead.advice;

import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;
import pgahead.common.Units;

/** The server settings that get advice, in the order shown, with the version that first has each. */
public enum Setting {
    RANDOM_PAGE_COST(13, "4", "4", false),
    EFFECTIVE_IO_CONCURRENCY(13, "1", "16", false),
    MAINTENANCE_IO_CONCURRENCY(13, "10", "16", false),
    IO_METHOD(18, "worker", "worker", true),
    IO_WORKERS(18, "3", "3", false),
    IO_COMBINE_LIMIT(17, "128kB", "128kB", false),
    IO_MAX_COMBINE_LIMIT(18, "128kB", "128kB", true),
    EFFECTIVE_CACHE_SIZE(13, "4GB", "4GB", false),
    RECOVERY_PREFETCH(15, "try", "try", false),
    WAL_DECODE_BUFFER_SIZE(15, "512kB", "512kB", true),
    RECOVERY_INIT_SYNC_METHOD(14, "fsync", "fsync", false);

    private final int firstVersion;
    private final String defaultBefore18;
    private final String defaultFrom18;
    private final boolean restart;

    Setting(int firstVersion, String defaultBefore18, String defaultFrom18, boolean restart) {
        this.firstVersion = firstVersion;
        this.defaultBefore18 = defaultBefore18;
        this.defaultFrom18 = defaultFrom18;
        this.restart = restart;
    }

    public String settingName() {
        return name().toLowerCase(Locale.ROOT);
    }

    public static Optional<Setting> named(String name) {
        return Stream.of(values())
                .filter(setting -> setting.settingName().equals(name))
                .findFirst();
    }

    /** What a bare number counts, if its value is a size; otherwise 0. */
    public int unitBytes() {
        return this == WAL_DECODE_BUFFER_SIZE ? 1 : defaultFrom18.endsWith("B") ? Units.BLOCK_BYTES : 0;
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

    /** Whether it has no bearing on queries. */
    public boolean isForRecovery() {
        return this == RECOVERY_PREFETCH || this == WAL_DECODE_BUFFER_SIZE || this == RECOVERY_INIT_SYNC_METHOD;
    }

    public boolean isTablespaceOption() {
        return this == RANDOM_PAGE_COST || this == EFFECTIVE_IO_CONCURRENCY || this == MAINTENANCE_IO_CONCURRENCY;
    }

    /** Whether a session can change it for itself. */
    public boolean isPerSession() {
        return !restart && this != IO_WORKERS && !isForRecovery();
    }

    public boolean existsIn(int version) {
        return version >= firstVersion;
    }

    String defaultIn(int version) {
        return version >= 18 ? defaultFrom18 : defaultBefore18;
    }

    public boolean needsRestart() {
        return restart;
    }
}

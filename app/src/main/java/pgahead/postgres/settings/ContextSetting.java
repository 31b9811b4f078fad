package pgahead.postgres.settings;

import java.util.List;
import java.util.Locale;
import java.util.OptionalDouble;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;

/** Settings that get no advice, but that advice has to take into account. */
public enum ContextSetting {
    SEQ_PAGE_COST("", 1),
    CPU_TUPLE_COST("", 0.01),
    CPU_INDEX_TUPLE_COST("", 0.005),
    CPU_OPERATOR_COST("", 0.0025),
    SHARED_BUFFERS("8kB", 16_384),
    MAX_CONNECTIONS("", 100),
    MAX_WORKER_PROCESSES("", 8),
    MAX_WAL_SENDERS("", 10),
    AUTOVACUUM_MAX_WORKERS("", 3),
    AUTOVACUUM_WORKER_SLOTS("", 16),
    IO_WORKER_LAUNCH_INTERVAL("ms", 100);

    public static final List<ContextSetting> PLANNER_COSTS =
            List.of(SEQ_PAGE_COST, CPU_TUPLE_COST, CPU_INDEX_TUPLE_COST, CPU_OPERATOR_COST);

    /** Processes that every server has beside those that settings count. From 18, 32 slots are for I/O workers. */
    private static final int AUXILIARY_SLOTS = 8;

    private final String unit;
    private final double builtIn;

    ContextSetting(String unit, double builtIn) {
        this.unit = unit;
        this.builtIn = builtIn;
    }

    public String settingName() {
        return name().toLowerCase(Locale.ROOT);
    }

    /** The default, in the setting's own unit. */
    public double builtIn() {
        return builtIn;
    }

    /** In the setting's own unit; empty if it cannot have this value. */
    public OptionalDouble parse(String text) {
        return SettingValues.number(text, unit).stream()
                .filter(number -> number >= 0 && number <= Integer.MAX_VALUE)
                .findFirst();
    }

    /** The processes that a server has room for. Each may pin that share of shared buffers while it reads ahead. */
    public static double processSlots(int version, ToDoubleFunction<ContextSetting> values) {
        boolean asynchronous = Feature.ASYNCHRONOUS_IO.isIn(version);
        return Stream.of(
                                MAX_CONNECTIONS,
                                MAX_WORKER_PROCESSES,
                                MAX_WAL_SENDERS,
                                asynchronous ? AUTOVACUUM_WORKER_SLOTS : AUTOVACUUM_MAX_WORKERS)
                        .mapToDouble(values)
                        .sum()
                + AUXILIARY_SLOTS
                + (asynchronous ? Setting.MAX_WORKERS : 0);
    }
}

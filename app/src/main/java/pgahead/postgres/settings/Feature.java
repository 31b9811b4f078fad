package pgahead.postgres.settings;

/** How PostgreSQL's behaviour has changed, by the version that first has each. No other class compares version numbers. */
public enum Feature {
    /** Before, a condition on a range of {@code ctid} scans the whole table. */
    TID_RANGE_SCAN(14),
    /** {@code pg_stat_database.active_time}. */
    SESSION_TIME_COUNTERS(14),
    /** {@code pg_stat_activity.query_id}. */
    QUERY_IDS(14),
    /** ANALYZE reads ahead by {@code maintenance_io_concurrency}. */
    ANALYZE_READS_AHEAD(14),
    /** Before, a change of {@code restore_command} needs a restart. */
    RESTORE_COMMAND_RELOADS(14),
    /** Recovery reads ahead by the server's {@code maintenance_io_concurrency}, never by a tablespace's. */
    RECOVERY_READS_AHEAD(15),
    /** Replay has a wait event while {@code restore_command} runs. */
    RESTORE_COMMAND_WAIT(15),
    /** Before, only a superuser may use ALTER SYSTEM. */
    PARAMETER_GRANTS(15),
    /** Before, statistics are passed through files in {@code stats_temp_directory}. */
    STATISTICS_IN_MEMORY(15),
    /** {@code pg_stat_io} counts the reads of each kind of process. */
    IO_STATISTICS(16),
    /** Before, a standby is also promoted by the appearance of {@code promote_trigger_file}. */
    PROMOTION_WITHOUT_TRIGGER_FILE(16),
    /** A member of a role may be forbidden to become it. */
    ROLE_SET_OPTION(16),
    /** An event trigger can fire at login, unless {@code event_triggers} is off. */
    LOGIN_TRIGGERS(17),
    /** EXPLAIN can turn the rows into text as for a client, which fetches their TOASTed values. */
    EXPLAIN_SERIALIZES(17),

    /** A standby can copy its primary's logical replication slots. */
    SLOT_SYNCHRONISATION(17),
    /** Sequential scans combine their reads, and look ahead as far as the buffers that they may pin. */
    READ_STREAM(17),
    /** {@code io_method} exists, and bitmap scans use the read stream too. */
    ASYNCHRONOUS_IO(18),
    /** VACUUM's scans read ahead by {@code maintenance_io_concurrency}. */
    VACUUM_READS_AHEAD(18),
    /** {@code pg_plan_advice} and {@code pg_stash_advice}. */
    PLAN_ADVICE(19),
    /** pg_hint_plan keys its table by query id, and no longer by text. */
    HINTS_BY_QUERY_ID(17),
    /** The I/O workers are a pool that grows from {@code io_min_workers} to {@code io_max_workers}. */
    WORKER_POOL(19),
    /** The read stream looks further ahead only after it has had to wait. */
    DISTANCE_GROWS_ON_WAITS(19),
    /** Before, a backward index scan visits the rows of one key in ascending order all the same. */
    POSTING_LISTS_BACKWARDS(19);

    private final int firstVersion;

    Feature(int firstVersion) {
        this.firstVersion = firstVersion;
    }

    public int firstVersion() {
        return firstVersion;
    }

    public boolean isIn(int version) {
        return version >= firstVersion;
    }
}

package pgahead.postgres.log;

/** What became of a log's entries, apart from the statements that were read. */
public final class LogTally {
    long lines;
    long damaged;
    long cutValues;
    long translated;
    long durationsOnly;

    public long lines() {
        return lines;
    }

    /** Cut short, run together, too long, or parted from the line that they belong to. */
    public long damaged() {
        return damaged;
    }

    /** By {@code log_parameter_max_length}. */
    public long cutValues() {
        return cutValues;
    }

    public long translated() {
        return translated;
    }

    /** Without their statement, as {@code log_duration} writes them. */
    public long durationsOnly() {
        return durationsOnly;
    }
}

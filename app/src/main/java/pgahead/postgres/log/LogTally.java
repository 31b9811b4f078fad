package pgahead.postgres.log;

import java.util.OptionalDouble;

/** What became of a log's entries, apart from the statements that were read. */
public final class LogTally {
    long lines;
    long damaged;
    long strayLines;
    long unclearDatabase;
    long cutValues;
    long translated;
    long durationsOnly;

    OptionalDouble stoppedAtShare = OptionalDouble.empty();

    /** Empty if all was read. */
    public OptionalDouble stoppedAtShare() {
        return stoppedAtShare;
    }

    public long lines() {
        return lines;
    }

    /** Cut short, run together, too long, or parted from the line that they belong to. */
    public long damaged() {
        return damaged;
    }

    /** In a log of lines, those that are part of no entry. */
    public long strayLines() {
        return strayLines;
    }

    /** Whose prefix names no database though others in its file do, or could name either of two. */
    public long unclearDatabase() {
        return unclearDatabase;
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

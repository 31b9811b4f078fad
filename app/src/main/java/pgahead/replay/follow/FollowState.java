package pgahead.replay.follow;

/** What {@code wal follow} is doing. The names, in lower case, are the values of a metric's label. */
public enum FollowState {
    WAITING("waiting for replay to start"),
    FOLLOWING_SQL("following replay through SQL"),
    FOLLOWING_PROCESS("following the startup process"),
    BLIND("following the control file"),
    PRIMARY("idle: the server is not in recovery"),
    DIRECT_IO("idle: the server reads with direct I/O");

    private final String description;

    FollowState(String description) {
        this.description = description;
    }

    String description() {
        return description;
    }

    boolean isIdle() {
        return this == PRIMARY || this == DIRECT_IO;
    }
}

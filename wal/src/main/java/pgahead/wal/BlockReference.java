package pgahead.wal;

/** A block that a record changes. Valid until its reader moves on. Ids and block numbers are unsigned 32-bit values. */
public final class BlockReference {
    /** What replay must do to get the block's content. */
    public enum Replay {
        /** Read it, unless it is in shared buffers. */
        READ,
        /** Restore it from the image in the record. */
        IMAGE,
        /** Start from an empty page. */
        INIT,
        /** Nothing: the record was written only to carry an image, and images were off. */
        NONE
    }

    static final int READ = 0;
    static final int IMAGE = 1;
    static final int INIT = 2;
    static final int NONE = 3;

    private static final Fork[] FORKS = Fork.values();
    private static final Replay[] REPLAYS = Replay.values();

    int tablespace;
    int database;
    int fileNumber;
    int block;
    /** Numbers, since storing a reference makes the collector mark a card, which slows readers on other threads. */
    int forkNumber;

    int replayNumber;
    int imageBytes;

    BlockReference() {}

    /** The tablespace's OID. */
    public long tablespace() {
        return Integer.toUnsignedLong(tablespace);
    }

    /** The database's OID; 0 for a shared catalog. */
    public long database() {
        return Integer.toUnsignedLong(database);
    }

    /** The number in the file's name, which need not be the relation's OID. */
    public long fileNumber() {
        return Integer.toUnsignedLong(fileNumber);
    }

    /** Which of the relation's files holds the block. */
    public Fork fork() {
        return FORKS[forkNumber];
    }

    /** The block's number within the fork. */
    public long block() {
        return Integer.toUnsignedLong(block);
    }

    /** What replay must do. An image that is there only to check consistency still leaves it to read. */
    public Replay replay() {
        return REPLAYS[replayNumber];
    }

    /** The bytes that the block's image takes in the record, after any compression; 0 without one. */
    public int imageBytes() {
        return imageBytes;
    }
}

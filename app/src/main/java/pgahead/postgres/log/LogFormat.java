package pgahead.postgres.log;

/** Puts a log's lines together into messages. */
interface LogFormat {
    /** Of a line and of a whole entry. A longer one counts as damaged. */
    int MAX_CHARACTERS = 1 << 20;

    /** A line is not whole if the file ends in the middle of it, or it is over the limit. */
    void take(String line, boolean whole);

    void finish();
}

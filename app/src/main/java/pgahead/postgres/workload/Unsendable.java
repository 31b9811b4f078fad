package pgahead.postgres.workload;

/** What keeps a whole statement from being sent as the application sent it. */
enum Unsendable {
    ENCODING(
            "with letters that are not in the database's encoding",
            "it has letters in another encoding than the database's, and pgahead cannot send the bytes that the application sent"),
    BACKSLASHES(
            "with backslashes that depend on standard_conforming_strings = off",
            "its strings have backslashes that depend on standard_conforming_strings = off, which pgahead does not use");

    final String ofEntries;
    final String reason;

    Unsendable(String ofEntries, String reason) {
        this.ofEntries = ofEntries;
        this.reason = reason;
    }
}

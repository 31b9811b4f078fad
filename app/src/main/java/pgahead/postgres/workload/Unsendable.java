package pgahead.postgres.workload;

/** What keeps a whole statement from being sent as the application sent it. */
enum Unsendable {
    ENCODING(
            "with letters in another encoding than UTF-8",
            "it has letters in another encoding than UTF-8, and pgahead cannot send the bytes that the application sent"),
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

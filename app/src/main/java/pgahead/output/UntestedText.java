package pgahead.output;

import pgahead.prove.result.Untested;
import pgahead.util.Units;

/** Why one of the user's queries got no full verdict, and how to get one. */
final class UntestedText {
    private static final String ON_A_COPY = "prove -D on a stopped copy of the server";

    /** Said once, below the queries that it bears on. */
    static final String ABOUT_WHOLE_TABLES =
            "A page cost that makes a query read a whole table would fill the cache, so not all were tried; "
                    + ON_A_COPY + " tries them.";

    private UntestedText() {}

    static String of(Untested untested, boolean onCopy) {
        return untested.mismatch()
                        .map(times -> "It takes " + Units.duration(times.replayMs()) + " here and "
                                + Units.duration(times.loggedMs())
                                + " in the log, so these are not the application's runs. ")
                        .orElse("")
                + switch (untested.cause()) {
                    case NO_TIME -> "There was no time to compare all its runs. A longer --time tests it.";
                    case CACHED ->
                        onCopy
                                ? "Most likely the application waited for a slower disk than the copy's. To test it, put the copy on a disk like the server's."
                                : (untested.mismatch().isPresent()
                                                ? "Most likely the application waited for the disk, and its pages are cached now. "
                                                : "Its first run waited for the disk, but only its cached repeats could be compared. ")
                                        + "To test it uncached, give --log a log with many of its calls, or use "
                                        + ON_A_COPY
                                        + ".";
                    case ROW_SECURITY ->
                        "Most likely row security gives this session other rows. To test it, give the application's role with --role, and the settings that the policy reads with --set NAME=VALUE.";
                    case SEARCH_PATH ->
                        "Most likely the application has another search_path, since several schemas have a table of that name. To test it, give --set search_path=SCHEMA.";
                    case PARAMETER_TYPES ->
                        "In the application it may have waited for a lock or a processor, which pgahead watch -d CONN shows. Or the driver sent a parameter as an unusual type; to test that, give the query to --queries with the cast, as in $1::numeric.";
                    case OTHER_ROLE ->
                        "Most likely the application's role has tables or rights of its own, and this role may not become it. To test it, connect as that role, with -U.";
                    case SURROUNDINGS ->
                        "In the application it may have waited for a lock, a processor or its client, or had other settings. pgahead watch -d CONN shows what it waits for.";
                    case WHOLE_TABLE -> "One of its plans, at a high random_page_cost, was not tried.";
                    case TABLESPACE ->
                        "Its tablespace has settings of its own, which override those that a session can try. To test others, change them with ALTER TABLESPACE on a copy, and use prove -D.";
                    case READ_AHEAD ->
                        onCopy
                                ? "It reads ahead and still waits for the disk, and there was no time to try all the settings for that. A longer --time tries them."
                                : "It reads ahead and still waits for the disk, and not all the settings for that could be tried. "
                                        + ON_A_COPY + " tries the I/O workers and the method too.";
                };
    }
}

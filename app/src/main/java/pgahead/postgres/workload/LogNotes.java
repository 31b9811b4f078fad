package pgahead.postgres.workload;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import pgahead.postgres.log.LogTally;
import pgahead.postgres.log.TargetDatabase;
import pgahead.util.Units;

/** Says what became of the statements in the logs. */
record LogNotes(LogTally tally, LoggedQueries logged, TargetDatabase target) {
    static final String HOW_TO_LOG =
            "set log_min_duration_statement (or log_min_duration_sample) and log_parameter_max_length = -1, let the application run, and give the log to --log";

    private static final String FILTERED =
            "lacks further lines of its statements or their values, as after grep, so any statement may be cut; give the whole log, written with log_parameter_max_length = -1";

    String whyNone() {
        if (tally.lines() == 0) {
            return "it is empty";
        }
        if (tally.stoppedAtShare().isPresent()) {
            return "none was found in its first "
                    + Units.percent(tally.stoppedAtShare().getAsDouble())
                    + ", which is all that --time allowed to be read";
        }
        if (logged.wasFiltered()) {
            return "it " + FILTERED;
        }
        if (logged.withoutValues + tally.cutValues() > 0) {
            return "the values of its queries are missing or cut short; set log_parameter_max_length = -1";
        }
        if (tally.translated() > 0) {
            return "its messages are not in English; set lc_messages = 'C'";
        }
        if (!logged.unsendable.isEmpty()) {
            return skipped();
        }
        if (!logged.otherDatabases.isEmpty()) {
            return "its statements are of other databases (" + String.join(", ", logged.otherDatabases)
                    + "); name one with -d";
        }
        if (tally.unclearDatabase() > 0) {
            return "its prefix does not tell which database its statements are of; put db=%d in log_line_prefix";
        }
        if (tally.damaged() + logged.damaged + logged.doubted > 0) {
            return skipped()
                    + ". A statement needs all its lines as the server wrote them, each with its tab and line end";
        }
        if (logged.statements > 0) {
            return "its statements all write, control transactions or read the system's catalogs";
        }
        if (2 * tally.strayLines() > tally.lines()) {
            return "it is not a PostgreSQL log in the stderr, syslog, csvlog or jsonlog format, or a cloud's JSON, plain or with a name that ends in .gz";
        }
        return (tally.durationsOnly() > 0
                        ? "it has durations without their statements; "
                        : "no statements were logged; ")
                + HOW_TO_LOG;
    }

    /** Given the queries that are not run. */
    List<String> of(List<LoggedQuery> unused) {
        String of = logged.hasTimes() ? " of the logged time" : " of the logged statements";
        String limits =
                (logged.hasTimes() ? "" : " Most have no duration, so queries are weighed by how often they ran.")
                        + (logged.shareOfNotQueries() < 0.005
                                ? ""
                                : " Those that write or are no queries are not run; they are "
                                        + Units.percent(logged.shareOfNotQueries()) + of + ".")
                        + (unused.isEmpty()
                                ? ""
                                : Units.format(
                                        " %,d further %s not run; %s %s%s.",
                                        unused.size(),
                                        unused.size() == 1 ? "query is" : "queries are",
                                        unused.size() == 1 ? "it is" : "they are",
                                        Units.percent(logged.shareOf(unused)),
                                        of));
        List<String> notes = new ArrayList<>();
        tally.stoppedAtShare()
                .ifPresent(share -> notes.add("Only the first " + Units.percent(share)
                        + " of the log was read, to leave time for the runs. A longer --time reads more."));
        if (!limits.isEmpty()) {
            notes.add(Units.format("The log has %,d statements.", logged.statements) + limits);
        }
        if (!counts().isEmpty()) {
            notes.add("Entries of the log that were skipped: " + counts() + ".");
        }
        if (logged.wasFiltered()) {
            notes.add("The log " + FILTERED + ". Only those that end in a semicolon were run.");
        }
        if (logged.withoutDatabase > 0) {
            notes.add("The log's prefix names no database, so its statements were all taken to be of "
                    + target.name().orElse("this one")
                    + ". To keep other databases' out, put db=%d in log_line_prefix.");
        }
        return notes;
    }

    private String skipped() {
        return "entries were skipped: " + counts();
    }

    private String counts() {
        Map<String, Long> skipped = new LinkedHashMap<>();
        skipped.put("of other databases (" + String.join(", ", logged.otherDatabases) + ")", logged.ofOtherDatabases);
        skipped.put("whose prefix does not tell their database", tally.unclearDatabase());
        skipped.put("cut or damaged", tally.damaged() + logged.damaged);
        skipped.put("that may have lost their last lines", logged.doubted);
        skipped.put(
                "with values that are missing or cut short (see log_parameter_max_length)",
                tally.cutValues() + logged.withoutValues);
        logged.unsendable.forEach((why, count) -> skipped.put(why.ofEntries, count));
        skipped.put("not in English (see lc_messages)", tally.translated());
        return skipped.entrySet().stream()
                .filter(entry -> entry.getValue() > 0)
                .map(entry -> Units.format("%,d %s", entry.getValue(), entry.getKey()))
                .collect(Collectors.joining("; "));
    }
}

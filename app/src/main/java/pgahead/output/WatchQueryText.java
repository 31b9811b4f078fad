package pgahead.output;

import java.util.List;
import java.util.Optional;
import pgahead.postgres.live.Look;
import pgahead.watch.Cause;
import pgahead.watch.QueryForm;
import pgahead.watch.ReadPattern;
import pgahead.watch.SettingAtFault;
import pgahead.watch.WatchResult;
import pgahead.watch.WatchResult.Reads;

/** The words for one query that {@code watch} saw. */
record WatchQueryText(WatchResult result, WatchResult.QueryWaits query) {
    static final String TUNE = "pgahead tune -d CONN";
    static final String CACHED = "cached, with more memory, or after a restart with pgahead warm load";
    static final String SLOW_AUTOVACUUM =
            "If the application suffers meanwhile, lower autovacuum_vacuum_cost_limit or raise autovacuum_vacuum_cost_delay, which makes autovacuum read less hard and take longer.";

    private static final String KEEP_CACHED = "keep its pages " + CACHED + ".";
    private static final String INDEX_FOLLOW = "pgahead index follow -D PGDATA";
    private static final String PROVE = "Let pgahead prove look for a better plan.";

    /** Its text, after the name of the worker that runs it. Autovacuum's text names it already. */
    String title() {
        if (query.backendType().equals(Look.CLIENT)
                || (isAutovacuum() && !query.query().isEmpty())) {
            return query.query();
        }
        return query.backendType() + (query.query().isEmpty() ? "" : ": " + query.query());
    }

    List<String> relations() {
        return query.relations().stream()
                .map(relation -> relation.name() + (relation.toast() ? " (TOAST)" : ""))
                .toList();
    }

    String explanation() {
        if (query.reads().isEmpty()) {
            return "Its time goes on " + WatchAnswer.timeOn(query.waits()) + ".";
        }
        if (has(Cause.DISK_LIMIT)) {
            return "Its reads queue at a disk that is at its limit.";
        }
        Reads reads = query.reads().get();
        return switch (reads.pattern().orElseThrow()) {
            case VACUUM -> "Autovacuum reads as fast as its cost limit and the disk let it.";
            case TOAST -> "It fetches large values from TOAST, which is read one page at a time under any plan.";
            case ONE_AT_A_TIME -> oneAtATime(reads);
            case BITMAP -> "It reads scattered pages ahead, as a bitmap scan does" + whatHoldsBack(reads);
            case SEQUENTIAL -> "It reads long runs of pages, as a sequential scan does" + whatHoldsBack(reads);
        };
    }

    Optional<String> remedy() {
        return query.reads().flatMap(reads -> {
            if (isAutovacuum() && !has(Cause.SINGLE_READS)) {
                return Optional.of(SLOW_AUTOVACUUM);
            }
            if (has(Cause.DISK_LIMIT)) {
                return Optional.of("Read less, by a better index or more memory, or get a faster volume.");
            }
            return has(Cause.SINGLE_READS) ? Optional.of(forSingleReads(reads)) : forReadingAhead(reads);
        });
    }

    boolean isAutovacuum() {
        return query.backendType().equals(Look.AUTOVACUUM);
    }

    boolean mayHaveBetterPlan() {
        return query.reads()
                .flatMap(Reads::form)
                .filter(form ->
                        form != QueryForm.FEW_PAGES && form != QueryForm.OTHER && form != QueryForm.VECTOR_SEARCH)
                .isPresent();
    }

    private static String oneAtATime(Reads reads) {
        String waits = "It waits for one page at a time, as an index scan does."
                + (reads.mayBeSequential()
                        ? " No counters of its tables were seen, so it may also be a sequential scan."
                        : "");
        return switch (reads.form().orElse(QueryForm.OTHER)) {
            case FEW_PAGES ->
                "Each run looks up a few pages, and needs one to find the next, so there is nothing to read ahead.";
            case OTHER -> waits;
            case VECTOR_SEARCH ->
                "It searches an HNSW index, which reads hundreds of pages for each vector, one at a time.";
            case ORDERED_LIMIT ->
                waits
                        + " If an index gives its ORDER BY ... LIMIT the order, no setting helps; otherwise a bitmap scan, which reads ahead, may.";
            case JOIN ->
                waits
                        + " A nested loop cannot read ahead, and another plan helps only if it finds the rows another way.";
            case PLAIN ->
                waits + " A bitmap scan would read ahead, "
                        + reads.setting()
                                .map(cost -> "but at " + cost.name()
                                        + cost.value()
                                                .map(value -> " = " + value)
                                                .orElse("") + placeOf(cost) + " the planner prefers index scans.")
                                .orElse("if the planner can be brought to pick one.");
        };
    }

    private String whatHoldsBack(Reads reads) {
        if (has(Cause.IO_WORKERS)) {
            return ", but its reads queue for the I/O workers.";
        }
        return reads.setting()
                .flatMap(SettingAtFault::value)
                .map(count -> ", but only " + (List.of("0", "1").contains(count) ? "one read" : count + " reads")
                        + " at a time.")
                .orElse(", and no setting is seen to hold it back.");
    }

    private String forSingleReads(Reads reads) {
        if (reads.pattern().orElseThrow() == ReadPattern.TOAST) {
            return "No setting helps. "
                    + (reads.followable()
                            ? runFollower("those values")
                            : "Fetch fewer large values, or " + KEEP_CACHED);
        }
        return switch (reads.form().orElse(QueryForm.OTHER)) {
            case FEW_PAGES -> "No setting helps. Only memory does: " + KEEP_CACHED;
            case VECTOR_SEARCH ->
                reads.followable()
                        ? runFollower("such a search")
                        : "No setting of I/O helps. An index on halfvec has half as many pages; or " + KEEP_CACHED;
            case OTHER ->
                reads.followable()
                        ? runFollower("the rows and index pages that it changes")
                        : query.query().isEmpty()
                                ? "See that it finds its rows by an index, and " + KEEP_CACHED
                                : "Look at its plan with EXPLAIN. If no plan reads fewer pages or reads ahead, "
                                        + KEEP_CACHED;
            case ORDERED_LIMIT -> reads.followable() ? runFollower("such a scan") : PROVE;
            case JOIN, PLAIN ->
                PROVE + (reads.followable() ? " If there is none, " + INDEX_FOLLOW + " reads ahead of this one." : "");
        };
    }

    private static String runFollower(String what) {
        return "Run " + INDEX_FOLLOW + " on the server's host, which reads ahead of " + what + ".";
    }

    private Optional<String> forReadingAhead(Reads reads) {
        return reads.setting()
                .map(setting -> "Raise " + setting.name() + placeOf(setting) + ".")
                .or(() -> Optional.of("To see whether the disk is at its limit, run " + TUNE
                                + " --save FILE, and give that to watch --profile.")
                        .filter(_ -> !result.hasProfile()));
    }

    private static String placeOf(SettingAtFault setting) {
        return setting.tablespace().map(name -> " in tablespace " + name).orElse("");
    }

    private boolean has(Cause cause) {
        return query.cause().equals(Optional.of(cause));
    }
}

package pgahead.output;

import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import pgahead.postgres.live.Look;
import pgahead.postgres.settings.ContextSetting;
import pgahead.postgres.workload.QueryName;
import pgahead.postgres.workload.StatementText;
import pgahead.watch.Cause;
import pgahead.watch.QueryForm;
import pgahead.watch.ReadPattern;
import pgahead.watch.SettingAtFault;
import pgahead.watch.WatchResult;
import pgahead.watch.WatchResult.Reads;

/** The words for one query that {@code watch} saw. */
record WatchQueryText(WatchResult result, WatchResult.QueryWaits query) {
    private static final int NAME_COLUMNS = 40;

    static final String KEEP_CACHED =
            "No setting helps. Only memory does: keep its pages cached, with more memory, or after a restart with pgahead warm load.";

    /** Its text, after the name of the worker that runs it. Autovacuum's text names it already. */
    String title() {
        if (query.backendType().equals(Look.CLIENT)
                || (isAutovacuum() && !query.query().isEmpty())) {
            return query.query();
        }
        return query.backendType() + (query.query().isEmpty() ? "" : ": " + query.query());
    }

    /** One for each of the result's queries, as {@code prove} calls them too. A text that names no table is called by what it was seen to read. */
    static List<String> names(WatchResult result) {
        List<String> names = QueryName.ofAll(
                result.queries().stream().map(WatchResult.QueryWaits::query).toList());
        return IntStream.range(0, names.size())
                .mapToObj(at -> new WatchQueryText(result, result.queries().get(at)).name(names.get(at)))
                .toList();
    }

    String name() {
        return name(QueryName.ofAll(List.of(query.query())).getFirst());
    }

    private String name(String byText) {
        if (!query.backendType().equals(Look.CLIENT)) {
            return QueryText.brief(title(), NAME_COLUMNS);
        }
        return QueryName.of(query.query()).isEmpty() && !query.relations().isEmpty()
                ? QueryText.brief(byText, NAME_COLUMNS / 2) + " on "
                        + QueryText.brief(query.relations().getFirst().name(), NAME_COLUMNS / 2)
                : byText;
    }

    /** In a few words. */
    String cause() {
        return query.cause()
                .map(cause -> switch (cause) {
                    case SINGLE_READS -> "single reads";
                    case IO_WORKERS -> "few I/O workers";
                    case LOW_CONCURRENCY -> "little read-ahead";
                    case DISK_LIMIT -> "the disk's limit";
                    default -> cause.toString();
                })
                .or(() -> query.reads()
                        .flatMap(Reads::pattern)
                        .map(pattern -> pattern == ReadPattern.VACUUM ? "vacuum's reads" : "reads ahead"))
                .orElseGet(() -> query.waits().isEmpty()
                        ? "-"
                        : WatchAnswer.inWords(query.waits().getFirst().name()));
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
        if (has(Cause.DISK_LIMIT) || has(Cause.UNDETERMINED)) {
            return has(Cause.DISK_LIMIT)
                    ? "Its reads queue at a disk that is at its limit."
                    : "Either the disk is at its limit, or it is asked for too few reads at once.";
        }
        Reads reads = query.reads().get();
        boolean exports = new StatementText(query.query()).firstWord().equals("copy");
        return switch (reads.pattern().orElseThrow()) {
            case VACUUM ->
                isAutovacuum()
                        ? "Autovacuum reads as fast as its cost limit and the disk let it."
                        : "It reads the table and its indexes, as far ahead as maintenance_io_concurrency and the kernel let it.";
            case TOAST ->
                (exports
                                ? "It copies a table with its large values, and their TOAST"
                                : "It fetches large values from TOAST, which")
                        + " is read one page at a time under any plan.";
            case ONE_AT_A_TIME -> oneAtATime(reads);
            case BITMAP ->
                (exports
                                ? "It copies rows, and reads their pages ahead"
                                : "It reads scattered pages ahead, as a bitmap scan does")
                        + whatHoldsBack(reads);
            case SEQUENTIAL ->
                (exports
                                ? "It copies a table, in long reads"
                                : "It reads long runs of pages, as a sequential scan does")
                        + whatHoldsBack(reads);
        };
    }

    /** The first step that helps it. Failing that, single reads are helped only by the cache. */
    Optional<String> remedy() {
        return result.steps().stream()
                .filter(step -> step.queries().contains(result.queries().indexOf(query)))
                .findFirst()
                .map(step -> new WatchStepText(result, step).withCommand())
                .or(() -> Optional.of(KEEP_CACHED).filter(_ -> has(Cause.SINGLE_READS)));
    }

    private boolean isAutovacuum() {
        return query.backendType().equals(Look.AUTOVACUUM);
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
        if (reads.setting()
                .filter(setting -> setting.name().equals(ContextSetting.SHARED_BUFFERS.settingName()))
                .isPresent()) {
            return ", but may pin too few of the shared buffers to get far ahead.";
        }
        return reads.setting()
                .flatMap(SettingAtFault::value)
                .map(count -> ", but only " + (List.of("0", "1").contains(count) ? "one read" : count + " reads")
                        + " at a time.")
                .orElse(", and no setting is seen to hold it back.");
    }

    private static String placeOf(SettingAtFault setting) {
        return setting.tablespace().map(name -> " in tablespace " + name).orElse("");
    }

    private boolean has(Cause cause) {
        return query.cause().equals(Optional.of(cause));
    }
}

package pgahead.output;

import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import pgahead.postgres.settings.ContextSetting;
import pgahead.postgres.settings.Setting;
import pgahead.postgres.settings.SettingValues;
import pgahead.util.ShellWord;
import pgahead.util.Units;
import pgahead.watch.Step;
import pgahead.watch.WatchResult;

/** The words for one of {@code watch}'s steps. */
record WatchStepText(WatchResult result, Step step) {
    /** A forecast is not finer than this. */
    private static final double SHARE_STEP = 0.05;

    /** To follow "First, ". */
    String brief() {
        return switch (step.action()) {
            case RAISE_SETTINGS ->
                step.settings().stream()
                        .map(change -> change.now().name())
                        .distinct()
                        .collect(Collectors.joining(" and ", "raise ", ""));
            case PROVE_PLANS -> "look for better plans";
            case TUNE_LONG_READS -> "try longer reads";
            case SLOW_AUTOVACUUM -> "slow autovacuum down";
            case FOLLOW -> "run index follow";
            case ADD_MEMORY -> "add " + Units.size(step.extraBytes().orElseThrow()) + " of memory";
            case FASTER_VOLUME -> "get a faster volume";
            case FIND_LIMIT -> "find out whether the disk is at its limit";
        };
    }

    /** As in "about 80%"; empty where only trying can tell. */
    Optional<String> gain() {
        return step.removedShare().map(share -> (step.atMost() ? "up to " : "about ") + rounded(share));
    }

    static String rounded(double share) {
        return Units.percent(Math.min(1 - SHARE_STEP, Math.round(share / SHARE_STEP) * SHARE_STEP));
    }

    String sentence() {
        return switch (step.action()) {
            case RAISE_SETTINGS -> "Raise " + changes() + "." + howToRaise();
            case PROVE_PLANS ->
                step.removedShare()
                                .map(
                                        _ ->
                                                "A low random_page_cost makes the planner pick index scans, where bitmap scans would read ahead. ")
                                .orElse("Another plan may read ahead, or read less. ")
                        + (result.logsStatements()
                                ? "Time other plans on the logged queries."
                                : "Set log_min_duration_statement = 100 for a minute, and time other plans on the logged queries.");
            case TUNE_LONG_READS ->
                "Sequential scans get as far as the kernel reads ahead for them. Measure whether a higher read_ahead_kb or io_combine_limit helps.";
            case SLOW_AUTOVACUUM ->
                "If the application suffers meanwhile, lower autovacuum_vacuum_cost_limit or raise autovacuum_vacuum_cost_delay, which makes autovacuum read less hard and take longer.";
            case FOLLOW ->
                "Read ahead for the queries that wait for one page at a time. Run this on the server's host, as its user.";
            case ADD_MEMORY ->
                "Add " + Units.size(step.extraBytes().orElseThrow()) + " of memory to the "
                        + Units.size(result.memory().cachedBytes().orElse(0L))
                        + " in which the kernel now caches the data."
                        + (result.savings().endsEarly() ? " A longer watch would tell what more saves." : "");
            case FASTER_VOLUME ->
                "Get a volume with twice the limit"
                        + step.limit()
                                .map(limit -> ": " + WatchDiskText.inWords(limit))
                                .orElse("") + "."
                        + (step.settings().isEmpty()
                                ? ""
                                : " Only once you have it, raise " + changes() + " to use it.");
            case FIND_LIMIT ->
                "Give watch the limits that you pay for, as --disk-iops and --disk-throughput. Or measure them with tune, which also sets how much is read at once; if it changes none of that, the disk is the limit.";
        };
    }

    /** A line for each. */
    Optional<String> command() {
        return switch (step.action()) {
            case RAISE_SETTINGS -> Optional.of(statements()).filter(sql -> !sql.isEmpty());
            case PROVE_PLANS -> Optional.of("pgahead prove -d CONN --log FILE");
            case TUNE_LONG_READS, FIND_LIMIT -> Optional.of("pgahead tune -d CONN");
            case FOLLOW ->
                Optional.of("pgahead index follow -D "
                        + (result.server().dataDirectory().isEmpty()
                                ? "PGDATA"
                                : ShellWord.of(result.server().dataDirectory())));
            case SLOW_AUTOVACUUM, ADD_MEMORY, FASTER_VOLUME -> Optional.empty();
        };
    }

    String withCommand() {
        return sentence() + command().map(command -> " Run: " + command).orElse("");
    }

    private String changes() {
        return Units.series(step.settings().stream()
                .map(change -> change.now().name()
                        + change.now()
                                .tablespace()
                                .map(name -> " of tablespace " + name)
                                .orElse("")
                        + change.now().value().map(value -> " from " + value).orElse("")
                        + " to " + change.value())
                .toList());
    }

    private String howToRaise() {
        boolean pins = step.settings().stream().anyMatch(WatchStepText::isOfSharedBuffers);
        return (pins ? " With so few shared buffers, a scan may pin too few to read ahead. It needs a restart." : "")
                + (step.settings().stream().anyMatch(this::isSessionsOwn)
                        ? " These sessions have a lower effective_io_concurrency than the server, so change it where they get it: in their role, their database or the application."
                        : "")
                + (result.managed()
                        ? " On this service, the server's settings are changed in its parameter group or flags."
                        : "");
    }

    private String statements() {
        List<String> sql = step.settings().stream()
                .filter(change -> change.now().tablespace().isPresent() || !(result.managed() || isSessionsOwn(change)))
                .map(change -> change.now()
                        .tablespace()
                        .map(name -> "ALTER TABLESPACE " + Snippets.quoted(name) + " SET ("
                                + change.now().name() + " = " + change.value() + ");")
                        .orElse("ALTER SYSTEM SET " + change.now().name() + " = "
                                + (isOfSharedBuffers(change) ? "'" + change.value() + "'" : change.value()) + ";"))
                .distinct()
                .toList();
        return String.join(" ", sql)
                + (sql.stream().anyMatch(next -> next.startsWith("ALTER SYSTEM")) ? " SELECT pg_reload_conf();" : "");
    }

    private boolean isSessionsOwn(Step.Change change) {
        return change.now().name().equals(Setting.EFFECTIVE_IO_CONCURRENCY.settingName())
                && change.now().tablespace().isEmpty()
                && SettingValues.number(
                                        result.settings()
                                                .getOrDefault(change.now().name(), ""),
                                        "")
                                .orElse(0)
                        >= Double.parseDouble(change.value());
    }

    private static boolean isOfSharedBuffers(Step.Change change) {
        return change.now().name().equals(ContextSetting.SHARED_BUFFERS.settingName());
    }
}

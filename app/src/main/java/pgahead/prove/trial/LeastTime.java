package pgahead.prove.trial;

import java.time.Duration;
import pgahead.postgres.workload.Suite;
import pgahead.postgres.workload.TpchSuite;
import pgahead.util.Progress;
import pgahead.util.Units;

/** Rough figures for how long a proof must take on a small machine, known before anything has been measured. */
public final class LeastTime {
    /** For initdb, and for stopping and removing the cluster. */
    public static final Duration CLUSTER = Duration.ofSeconds(3);

    /** Two rounds of three candidates. */
    private static final int TURNS = 6;

    private static final double RESTART_SECONDS = 0.3;
    private static final double LOADING_SECONDS_PER_GB = 40;
    private static final double TPCH_LOADING_SECONDS_PER_GB = 80;
    private static final double TURN_SECONDS_PER_GB = 0.6;
    private static final double TPCH_TURN_SECONDS_PER_GB = 3;
    private static final Duration CONNECTING = Duration.ofSeconds(3);
    private static final double TOLERATED_OVERRUN = 1.05;
    private static final double LIVE_TURN_SECONDS = 0.02;

    private LeastTime() {}

    /** The time to use for so many of the user's queries. */
    public static Duration onServer(Duration asked, int queries, Progress progress) {
        return orLonger(asked, CONNECTING.plus(freshRuns(queries)), progress);
    }

    public static Duration onCopy(Duration asked, int queries, Progress progress) {
        return orLonger(asked, CLUSTER.plus(seconds(queries * TURNS * RESTART_SECONDS)), progress);
    }

    /** What is left for the user's queries once the server has been reached and read. */
    public static Duration leftOnServer(Duration budget, Duration elapsed, int queries, Progress progress) {
        return afterSetUp(budget, elapsed, freshRuns(queries), progress).minus(elapsed);
    }

    /** The time to use in all, which grows, and is announced again, if setting up has left too little. */
    public static Duration afterSetUp(Duration budget, Duration elapsed, Duration freshRuns, Progress progress) {
        Duration needed = elapsed.plus(freshRuns);
        if (elapsed.compareTo(budget) < 0 && needed.toMillis() <= TOLERATED_OVERRUN * budget.toMillis()) {
            return budget;
        }
        progress.note("Setting up took " + elapsed.toSeconds() + " s, so this proof needs about " + needed.toSeconds()
                + " s in all, and will take that long.");
        return needed;
    }

    /** The time to use. If that is more than was asked for, the user is told at once. */
    public static Duration orLonger(Duration asked, Duration least, Progress progress) {
        if (least.compareTo(asked) <= 0) {
            return asked;
        }
        progress.note("This proof needs about " + least.toSeconds()
                + " s, which is more than --time allows, and will take that long.");
        return least;
    }

    public static Duration loading(Suite suite) {
        return seconds(
                gigabytes(suite) * (suite instanceof TpchSuite ? TPCH_LOADING_SECONDS_PER_GB : LOADING_SECONDS_PER_GB));
    }

    public static Duration freshRuns(Suite suite) {
        double turnSeconds = RESTART_SECONDS
                + gigabytes(suite) * (suite instanceof TpchSuite ? TPCH_TURN_SECONDS_PER_GB : TURN_SECONDS_PER_GB);
        return seconds(suite.queries().all().size() * TURNS * turnSeconds);
    }

    /** Nothing foretells how long the user's queries take, so this is enough only for quick ones. */
    private static Duration freshRuns(int queries) {
        return seconds(2 + queries * TURNS * LIVE_TURN_SECONDS);
    }

    private static double gigabytes(Suite suite) {
        return (double) suite.neededBytes() / Units.GB;
    }

    private static Duration seconds(double seconds) {
        return Duration.ofSeconds((long) Math.ceil(seconds));
    }
}

package pgahead.prove.result;

import java.util.Locale;

/** What a whole proof came to. The headline, the next step, the report and {@code apply} all follow from this. */
public enum Outcome {
    /** Other settings were faster. Only this outcome advises a change. */
    PROVED,
    /** Others were timed, and none was better. */
    KEEP,
    /** Others were timed, but the runs cannot tell. */
    UNPROVED,
    /** Nothing but the present settings was timed. */
    NOT_TESTED;

    /** Why a proof is unproved or not tested. */
    public enum Cause {
        OUT_OF_TIME,
        INTERRUPTED,
        /** The most rounds that a proof makes were too few. */
        NOISE,
        /** First reads ran out: the queries' values were used up, or their tables had become cached. */
        FEW_VALUES,
        /** tune's advice is for uncached reads, and no run that was compared waited for the disk. */
        CACHED_ONLY,
        /** Too much of the time is in queries that got no verdict. */
        QUERIES_NOT_TESTED,
        /** By the planner's answers, no candidate changes how any query runs. */
        NO_OTHER_PLAN,
        /** Eviction failed. */
        NOT_COLD,
        /** A built-in query gave other rows under other settings. */
        WRONG_ROWS;

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT).replace('_', '-');
        }
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}

package pgahead.prove.result;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import pgahead.measure.Ratio;
import pgahead.postgres.settings.Setting;
import pgahead.postgres.settings.SettingValues;
import pgahead.postgres.testbed.Timing;

/**
 * How a candidate did on the runs that decide. Each ratio is against {@code default}, and absent where nothing was compared.
 *
 * @param advisable false for io_uring
 * @param overall what the winner is chosen by
 */
public record CandidateResult(
        @JsonProperty("name") String name,
        @JsonProperty("settings") Map<String, String> settings,
        @JsonProperty("advisable") boolean advisable,
        @JsonProperty("standing") Standing standing,
        @JsonProperty("overall") Optional<Ratio> overall,
        @JsonProperty("cold") Optional<Ratio> cold,
        @JsonProperty("warm") Optional<Ratio> warm,
        @JsonProperty("queries") List<QueryResult> queries) {

    public CandidateResult {
        settings.forEach(CandidateResult::requireValid);
    }

    /** Against {@code default}. */
    public enum Standing {
        /** It runs every query that counts as the default does, so it has no times of its own. */
        SAME,
        FASTER,
        SLOWER,
        /** It is slower cold, and the user has not said how much that counts. */
        SLOWER_COLD,
        /** It needs a restart, and is not much faster than what needs none. */
        NOT_WORTH_A_RESTART,
        /** A gain that would be worth a change is ruled out. */
        NO_GAIN,
        /** It is faster, but queries that it may harm, and that were not tested, take more time than it saves. */
        RISKY,
        UNDECIDED;

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT).replace('_', '-');
        }
    }

    /**
     * Times are medians.
     *
     * @param planChange from the default's plan
     * @param runs only of the user's queries
     */
    public record QueryResult(
            @JsonProperty("name") String name,
            @JsonProperty("cold_ms") Optional<Double> coldMs,
            @JsonProperty("cold_spread") Optional<Double> coldSpread,
            @JsonProperty("warm_ms") double warmMs,
            @JsonProperty("warm_spread") double warmSpread,
            @JsonProperty("rounds") int rounds,
            @JsonProperty("cut_short") boolean cutShort,
            @JsonProperty("overall") Optional<Ratio> overall,
            @JsonProperty("cold") Optional<Ratio> cold,
            @JsonProperty("warm") Optional<Ratio> warm,
            @JsonProperty("plan") Optional<String> plan,
            @JsonProperty("plan_change") Optional<String> planChange,
            @JsonProperty("runs") List<Timing.Run> runs) {

        /** Whether it was slower, cold or warm, or looked much slower within the noise. */
        public boolean mayHaveLost() {
            return Stream.of(cold, warm).flatMap(Optional::stream).anyMatch(Ratio::mayBeALoss);
        }
    }

    /** A result may come from a file, and its values are printed as SQL to paste. */
    static void requireValid(String name, String value) {
        if (Setting.named(name)
                .flatMap(setting -> SettingValues.canonical(setting, value))
                .isEmpty()) {
            throw new IllegalArgumentException("'" + value + "' is not a value for " + name);
        }
    }

    public Optional<QueryResult> query(String queryName) {
        return queries.stream().filter(query -> query.name.equals(queryName)).findFirst();
    }
}

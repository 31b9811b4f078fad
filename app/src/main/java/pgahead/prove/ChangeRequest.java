package pgahead.prove;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.stream.Collectors;
import pgahead.measure.Ratio;
import pgahead.postgres.settings.Settings;
import pgahead.postgres.testbed.Testbed;
import pgahead.postgres.testbed.Timing;
import pgahead.postgres.workload.Query;
import pgahead.util.Units;

/**
 * What the winner's settings do to the user's workload, query by query.
 *
 * @param beforeMs the queries' total time under the present settings: what the log has for them, or else one run of each
 *     for each unit of its weight
 */
public record ChangeRequest(
        @JsonProperty("before_ms") double beforeMs,
        @JsonProperty("after_ms") double afterMs,
        @JsonProperty("queries") List<Item> queries) {
    public enum Effect {
        FASTER,
        SLOWER,
        /** No candidate can be much faster. */
        NO_SETTING_HELPS,
        /** The winner makes no clear difference, though it or another candidate may make one. */
        NO_DIFFERENCE;

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT).replace('_', '-');
        }
    }

    /**
     * One query.
     *
     * @param share of {@code beforeMs}
     * @param samePlan whether every candidate was the same to it, so that it was timed once for all
     * @param firstReadsWaited empty if first reads were not compared
     * @param madeUpValues whether its first reads used values near the logged ones, which were cached or used up
     */
    public record Item(
            @JsonProperty("name") String name,
            @JsonProperty("share") double share,
            @JsonProperty("effect") Effect effect,
            @JsonProperty("ratio") Ratio ratio,
            @JsonProperty("same_plan") boolean samePlan,
            @JsonProperty("first_reads_waited") Optional<Boolean> firstReadsWaited,
            @JsonProperty("made_up_values") boolean madeUpValues,
            @JsonProperty("own_settings") Optional<OwnSettings> ownSettings) {}

    /** What one query wants in place of the winner's values. The ratio is against the winner. */
    public record OwnSettings(
            @JsonProperty("settings") Map<String, String> settings,
            @JsonProperty("ratio") Ratio ratio) {
        /** Each assignment after the lead, such as {@code SET LOCAL}. */
        public String sql(String lead) {
            return settings.entrySet().stream()
                    .map(entry -> lead + " " + entry.getKey() + " = '" + entry.getValue() + "';")
                    .collect(Collectors.joining(" "));
        }
    }

    /** A setting of its own is a burden on the application, which a smaller gain is not worth. */
    private static final double OWN_SETTINGS_GAIN = 1.25;

    /** That no setting helps is said only where the intervals rule out a gain of this much. */
    private static final double RULED_OUT_GAIN = 1.5;

    static ChangeRequest of(
            InterleavedRuns runs, List<Query> queries, Settings winner, Preference preference, Testbed testbed) {
        Settings current = preference.current();
        double beforeMs = runs.totalMs(current, queries);
        List<Item> items = new ArrayList<>();
        for (Query query : queries) {
            BiFunction<Settings, Settings, Ratio> ratio =
                    (contender, baseline) -> runs.ratio(contender, baseline, List.of(query), preference.scoring());
            Ratio change = ratio.apply(winner, current);
            boolean helpless = runs.contenders().stream()
                    .filter(preference::isAdvisable)
                    .map(contender -> ratio.apply(contender, current))
                    .noneMatch(other -> other.faster() || other.low() * RULED_OUT_GAIN < 1);
            Optional<OwnSettings> own = runs.contenders().stream()
                    .filter(contender -> contender
                            .only(setting -> !setting.isPerSession())
                            .equals(winner.only(setting -> !setting.isPerSession())))
                    .map(contender -> new OwnSettings(
                            contender
                                    .only(setting -> !contender.get(setting).equals(winner.get(setting)))
                                    .byName(),
                            ratio.apply(contender, winner)))
                    .filter(other -> other.ratio.faster() && other.ratio.ratio() * OWN_SETTINGS_GAIN <= 1)
                    .min(Comparator.comparingDouble((OwnSettings other) -> other.ratio.ratio())
                            .thenComparingInt(other -> other.settings.size()));
            items.add(new Item(
                    query.name(),
                    Units.significant(runs.totalMs(current, List.of(query)) / beforeMs),
                    change.faster()
                            ? Effect.FASTER
                            : change.differs()
                                    ? Effect.SLOWER
                                    : helpless ? Effect.NO_SETTING_HELPS : Effect.NO_DIFFERENCE,
                    change,
                    runs.isSettled(query),
                    Optional.of(runs.timings(current, query).stream().anyMatch(Timing::firstRunWaited))
                            .filter(_ -> runs.comparesCold(query)),
                    testbed.madeUpValuesFor(query),
                    own));
        }
        return new ChangeRequest(Units.significant(beforeMs), Units.significant(runs.totalMs(winner, queries)), items);
    }

    List<String> namesWith(Effect effect) {
        return queries.stream()
                .filter(query -> query.effect == effect)
                .map(Item::name)
                .toList();
    }

    /** Those whose first reads were compared, and were no slower than repeats. */
    List<String> namesOfCached() {
        return queries.stream()
                .filter(query -> query.firstReadsWaited.equals(Optional.of(false)))
                .map(Item::name)
                .toList();
    }
}

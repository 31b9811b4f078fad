package pgahead.benchmarks;

import static pgahead.util.Units.format;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import pgahead.measure.Samples;
import pgahead.measure.Turns;
import pgahead.postgres.client.Plan;
import pgahead.postgres.settings.Setting;
import pgahead.postgres.settings.Settings;
import pgahead.postgres.testbed.ScratchTestbed;
import pgahead.postgres.testbed.Timing;
import pgahead.postgres.workload.Query;

/** Each query cold and warm under each contestant's settings, by turns. A query's time is the median of its rounds. */
final class QueryRace {
    enum State {
        COLD,
        WARM;

        double ms(Timing timing) {
            return this == COLD ? timing.coldMs().orElseThrow() : timing.warmMs();
        }

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    /** Contestants for which this is equal do the same work, and share their runs. */
    private record Work(Optional<Plan> plan, Settings settings) {}

    private record Entry(String contestant, Query query) {}

    private final List<Query> queries;
    private final List<String> names;
    private final Map<Entry, List<Timing>> timings = new HashMap<>();

    private QueryRace(List<Query> queries, List<String> names) {
        this.queries = queries;
        this.names = names;
    }

    static QueryRace run(ScratchTestbed testbed, List<Query> queries, Map<String, Settings> contestants, int rounds)
            throws IOException {
        QueryRace race = new QueryRace(queries, List.copyOf(contestants.keySet()));
        Map<Entry, Work> work = new HashMap<>();
        List<Map.Entry<String, Settings>> order = new ArrayList<>(contestants.entrySet());
        for (Query query : queries) {
            for (Map.Entry<String, Settings> next : order) {
                work.put(new Entry(next.getKey(), query), workOf(testbed, query, next.getValue()));
            }
        }
        for (int round = 0; round < rounds; round++) {
            for (Query query : queries) {
                Map<Work, Timing> done = new HashMap<>();
                for (Map.Entry<String, Settings> next : Turns.inRound(order, round + queries.indexOf(query))) {
                    Entry entry = new Entry(next.getKey(), query);
                    Timing timing = done.get(work.get(entry));
                    if (timing == null) {
                        timing = testbed.time(query, next.getValue(), SettingsGrid.RUN_TIME, SettingsGrid.RUN_TIME);
                        done.put(work.get(entry), timing);
                    }
                    if (timing.cutShort()) {
                        System.out.println(query.name() + " was cut short under " + next.getKey()
                                + ", so its time is a lower bound.");
                    }
                    race.timings.computeIfAbsent(entry, _ -> new ArrayList<>()).add(timing);
                }
            }
        }
        return race;
    }

    Samples ms(String contestant, Query query, State state) {
        return Samples.of(Objects.requireNonNull(timings.get(new Entry(contestant, query))).stream()
                .map(state::ms)
                .toList());
    }

    double geometricMeanMs(String contestant, List<Query> some, State state) {
        return Samples.geometricMean(some.stream()
                .map(query -> ms(contestant, query, state).median())
                .toList());
    }

    void printEachQuery() {
        System.out.println("Cold and warm ms under " + String.join(", ", names));
        for (Query query : queries) {
            StringBuilder line = new StringBuilder(format("%-4s", query.name()));
            names.forEach(name -> line.append(format(
                    "  %7.0f %6.1f",
                    ms(name, query, State.COLD).median(),
                    ms(name, query, State.WARM).median())));
            System.out.println(line);
        }
    }

    /** Relative to the defaults. */
    void print(String title, Predicate<Query> wanted, List<State> states) {
        List<Query> some = queries.stream().filter(wanted).toList();
        for (State state : states) {
            System.out.println(title + ", " + state);
            for (String name : names) {
                double meanMs = geometricMeanMs(name, some, state);
                double totalMs = totalMs(name, some, state);
                System.out.println(format(
                        "  %-8s geometric mean %7.1f ms, %s; total %7.0f ms, %s",
                        name,
                        meanMs,
                        Contestants.relative(geometricMeanMs(Contestants.DEFAULTS, some, state) / meanMs),
                        totalMs,
                        Contestants.relative(totalMs(Contestants.DEFAULTS, some, state) / totalMs)));
            }
        }
    }

    private double totalMs(String contestant, List<Query> some, State state) {
        return some.stream()
                .mapToDouble(query -> ms(contestant, query, state).median())
                .sum();
    }

    /** The planner's settings act only through the plan, and no TPC-H query does maintenance. */
    private static Work workOf(ScratchTestbed testbed, Query query, Settings settings) throws IOException {
        return query.kind() == Query.Kind.TPCH
                ? new Work(
                        Optional.of(testbed.plan(query, settings)),
                        settings.only(setting -> setting != Setting.RANDOM_PAGE_COST
                                && setting != Setting.EFFECTIVE_CACHE_SIZE
                                && setting != Setting.MAINTENANCE_IO_CONCURRENCY))
                : new Work(Optional.empty(), settings);
    }
}

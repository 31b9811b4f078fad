package pgahead.prove.users;

import com.google.common.collect.Streams;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import pgahead.postgres.client.Plan;
import pgahead.postgres.settings.PinSettings;
import pgahead.postgres.settings.Setting;
import pgahead.postgres.settings.Settings;
import pgahead.postgres.testbed.UsersServer;
import pgahead.postgres.workload.Query;
import pgahead.prove.trial.InterleavedRuns;
import pgahead.prove.trial.OutOfTime;
import pgahead.prove.trial.PageCosts;
import pgahead.prove.trial.QueryRunner;
import pgahead.util.Units;

/** Asks the planner for one query's other plans. Each comes with the fewest settings that give it. */
record PlanVariants(
        QueryRunner runner, UsersServer server, InterleavedRuns runs, Query query, Settings base, PageCosts costs) {
    private static final List<Double> PAGE_COSTS = List.of(4.0, 1.1, 12.0, 50.0);

    /** Those that have no lane yet. They get one. */
    List<Settings> first() throws IOException, OutOfTime {
        List<Map<String, String>> pins = new ArrayList<>(singles());
        for (int one = 0; one < PinSettings.METHODS.size() && !server.hidesQueries(query); one++) {
            for (int other = one + 1; other < PinSettings.METHODS.size(); other++) {
                // With two of a kind turned off the third is forced, and a nested loop mostly goes with an index scan.
                if (one / 3 == other / 3 || PinSettings.METHODS.get(other).equals("enable_nestloop")) {
                    pins.add(Map.of(PinSettings.METHODS.get(one), "off", PinSettings.METHODS.get(other), "off"));
                }
            }
        }
        return entered(pins);
    }

    /** One step on from a good one. */
    List<Settings> around(Settings good) throws IOException, OutOfTime {
        return server.hidesQueries(query)
                ? List.of()
                : entered(singles().stream()
                        .filter(more ->
                                Collections.disjoint(more.keySet(), good.pin().keySet()))
                        .map(more -> {
                            Map<String, String> both = new HashMap<>(good.pin());
                            both.putAll(more);
                            return both;
                        })
                        .toList());
    }

    Settings atLowestPageCost() {
        return base.pinned(pageCost(Collections.min(PAGE_COSTS)));
    }

    private List<Map<String, String>> singles() {
        return Streams.concat(
                        PAGE_COSTS.stream().map(this::pageCost),
                        PinSettings.METHODS.stream().map(method -> Map.of(method, "off")),
                        PinSettings.PLAN_CACHE_MODES.stream()
                                .filter(_ -> query.use().orElseThrow().prepared())
                                .map(mode -> Map.of(PinSettings.PLAN_CACHE_MODE, mode)))
                .toList();
    }

    private Map<String, String> pageCost(double usual) {
        return Map.of(Setting.RANDOM_PAGE_COST.settingName(), Units.plain(costs.inServersUnits(usual)));
    }

    private List<Settings> entered(List<Map<String, String>> pins) throws IOException, OutOfTime {
        List<Settings> variants = new ArrayList<>();
        for (Map<String, String> pin : pins) {
            Settings variant = base.pinned(pin);
            if (isHarmless(variant) && runs.enterFor(query, variant)) {
                variants.add(variant);
            }
        }
        return variants;
    }

    /** On a running server, a plan that reads a large table whole would push the application's pages out of the cache. A function's plans cannot be seen. */
    private boolean isHarmless(Settings variant) throws IOException, OutOfTime {
        if (!server.isInUse()) {
            return true;
        }
        if (server.hidesQueries(query)) {
            return !variant.pin().containsKey("enable_nestloop")
                    && !variant.pin().equals(pageCost(Collections.max(PAGE_COSTS)));
        }
        Optional<Plan> present = runner.plan(query, runs.baseline());
        List<String> tables = runner.plan(query, variant)
                .flatMap(plan -> present.map(plan::wholeTablesBeyond))
                .orElse(List.of());
        return tables.isEmpty()
                || runner.attempt(query, () -> server.bytesOf(query, tables)).orElse(Long.MAX_VALUE)
                        < PlanSurvey.LARGE_TABLE_BYTES;
    }
}

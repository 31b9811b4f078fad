package pgahead.tune.advice;

import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import pgahead.postgres.settings.ContextSetting;
import pgahead.postgres.settings.Setting;
import pgahead.util.Units;

/**
 * {@code random_page_cost}: the value under which the model's queries take least time in all.
 *
 * <p>Times count, not ratios. Too low a value costs uncached queries seconds, where too high a one costs cached queries
 * tenths. For the same reason a value is never lowered at the expense of uncached queries, which every server has after a
 * restart, unless the user has stated the cache hits.
 */
public final class PageCostRule {
    /**
     * In sequential pages. The steps are wide, so that a run's noise seldom crosses one. Past 10, the gain rests on the
     * model's table being like the user's, and the cached queries that lose include ever smaller ones.
     */
    private static final List<Double> RATIOS = List.of(1.1, 2.0, 4.0, 6.0, 10.0);

    /** Values closer than this pick nearly the same plans. */
    private static final double LEAST_STEP = 1.4;

    /** For the mean query. Changing plans is a risk in itself. */
    private static final double LEAST_GAIN_US = 1000;

    private static final double NOTABLE_LOSS_US = 10_000;

    /** A server with no table of this size has yet to get its data, so its sizes say nothing. */
    private static final long LEAST_TABLE_BYTES = 16 * Units.MB;

    private final long tableBytes;
    private final ColdPageTimes cold;
    private final PlannerModel.CpuCosts cpu;
    private final PlannerModel model;
    private final CacheMix cache;
    private final double seqPageCost;
    private final double current;
    private final double uncertainty;

    private PageCostRule(Evidence evidence, CacheMix cache) {
        this.cache = cache;
        ServerFacts server = evidence.server();
        seqPageCost = server.number(ContextSetting.SEQ_PAGE_COST);
        current = Double.parseDouble(server.current(Setting.RANDOM_PAGE_COST)) / seqPageCost;
        cpu = PlannerModel.CpuCosts.of(server);
        cold = ColdPageTimes.of(evidence.storage(), ConcurrencyRule.plannedReadsAtOnce(evidence));
        tableBytes = server.dataSize()
                .map(DataSize::largestTableBytes)
                .filter(bytes -> bytes >= LEAST_TABLE_BYTES && bytes < PlannerModel.USUAL_BYTES)
                .orElse(PlannerModel.USUAL_BYTES);
        model = modelWithRandomReadsTimes(1);
        // The median lies midway, so it is off by half of the spread or the drift at most.
        uncertainty = Math.sqrt(evidence.noise().ratio(evidence.storage().randomReadSpread()));
    }

    static Outcome decide(Evidence evidence) {
        return decide(evidence, evidence.cache());
    }

    static Outcome decide(Evidence evidence, CacheMix cache) {
        return evidence.server().number(ContextSetting.SEQ_PAGE_COST) == 0
                ? new Outcome.NotMeasured("seq_page_cost is 0, so no value can be stated as a multiple of it.")
                : new PageCostRule(evidence, cache).choose();
    }

    private Outcome choose() {
        double hit = cache.hitShare();
        // Noise makes a disk seem slower, so of two values it has to be certain that the higher is the better.
        PlannerModel cautious = modelWithRandomReadsTimes(1 / uncertainty);
        List<Double> faster = RATIOS.stream()
                .filter(ratio -> Math.max(ratio / current, current / ratio) >= LEAST_STEP)
                .filter(ratio -> gains(model, ratio, hit) && !(cache.isAllCached() && ratio > current))
                .sorted(Comparator.comparingDouble(ratio -> cautious.meanUs(ratio, hit)))
                .toList();
        List<Double> safe = faster.stream()
                .filter(ratio -> ratio > current || cache.kind() == CacheMix.Kind.GIVEN || gains(model, ratio, 0))
                .toList();
        Optional<Double> certain = safe.stream().filter(this::gainsDespiteNoise).findFirst();
        if (certain.isPresent()) {
            return change(certain.get());
        }
        if (!safe.isEmpty()) {
            return new Outcome.Keep(value(safe.getFirst()) + " may be faster, but by less than this run's noise.");
        }
        if (!faster.isEmpty()) {
            double lower = faster.getFirst();
            return new Outcome.Keep("On " + table() + ", " + value(lower)
                    + " would save some cached queries up to "
                    + Wording.duration(model.mostSavedUs(current, lower, 1))
                    + ", but cost uncached ones up to "
                    + Wording.duration(model.mostSavedUs(lower, current, 0))
                    + ", as after a restart. If the data is always cached, give --cache-hit 1.");
        }
        return new Outcome.Keep(
                cache.isAllCached()
                        ? "Queries were not seen to wait for the disk, and a higher value would only move them to plans that suit one."
                        : "No other value saves time on this disk, counting cached and uncached queries together.");
    }

    private boolean gains(PlannerModel under, double ratio, double hit) {
        return under.meanUs(current, hit) - under.meanUs(ratio, hit) > LEAST_GAIN_US;
    }

    private boolean gainsDespiteNoise(double ratio) {
        double against = ratio > current ? 1 / uncertainty : uncertainty;
        return gains(modelWithRandomReadsTimes(against), ratio, cache.hitShare());
    }

    private Outcome change(double ratio) {
        boolean raise = ratio > current;
        double gainingState = raise || !gains(model, ratio, 1) ? 0 : 1;
        String gains = model.greatestGains(current, ratio, gainingState).stream()
                .filter(gain ->
                        gain.savedUs() > Math.max(LEAST_GAIN_US, model.mostSavedUs(current, ratio, gainingState) / 50))
                .map(gain -> (gainingState == 0 ? "an uncached " : "a cached ") + gain.query() + " of "
                        + Wording.roughly(gain.rows()) + " rows takes " + Wording.duration(gain.afterUs())
                        + " instead of " + Wording.duration(gain.beforeUs()))
                .collect(Collectors.joining(", and "));
        String cause = raise
                ? "At " + value(current)
                        + " the planner picks index scans that wait for every page, and on this disk a random page takes "
                        + Wording.roughly(cold.blockingUs() / cold.fullScanUs()) + " times as long as a sequential one."
                : "At " + value(current) + " the planner scans whole tables where looking rows up would be faster.";
        String units = seqPageCost == 1 ? "" : " (" + Units.plain(ratio) + " times this server's seq_page_cost)";
        double uncachedLossUs = model.mostSavedUs(ratio, current, 0);
        return new Outcome.Change(
                value(ratio),
                cause + " With " + value(ratio) + units + ", on " + table() + ", " + gains + ".",
                "Plans change, and some for the worse. On that table a cached query can lose up to "
                        + Wording.duration(model.mostSavedUs(ratio, current, 1))
                        + (uncachedLossUs > NOTABLE_LOSS_US
                                ? ", and an uncached one " + Wording.duration(uncachedLossUs) + "."
                                : "."));
    }

    private PlannerModel modelWithRandomReadsTimes(double factor) {
        return new PlannerModel(cold.withRandomReadsTimes(factor), cpu, tableBytes);
    }

    private String table() {
        return tableBytes == PlannerModel.USUAL_BYTES
                ? "a model table of 1 GB"
                : "a model table of " + Units.size(tableBytes) + " (this server has none larger)";
    }

    private String value(double ratio) {
        return Units.plain(ratio * seqPageCost);
    }
}

package pgahead.tune.advice;

import java.util.Comparator;
import java.util.List;
import java.util.OptionalDouble;
import pgahead.common.Units;
import pgahead.postgres.settings.Setting;
import pgahead.tune.profile.StorageProfile;

/** Advises the {@code random_page_cost} whose worst plan is least bad. */
public final class PageCostAdvisor {
    public static final List<Double> CANDIDATES =
            List.of(1.1, 1.3, 1.5, 2.0, 2.5, 3.0, 4.0, 5.0, 6.0, 8.0, 10.0, 12.0, 15.0, 20.0, 25.0, 30.0, 40.0, 50.0);
    /** This setting changes plans, which is a risk in itself, and the model's table is not the user's. */
    private static final double LEAST_MARGIN = 1.25;

    private final PlannerModel model;
    private final OptionalDouble cacheHit;

    private PageCostAdvisor(PlannerModel model, OptionalDouble cacheHit) {
        this.model = model;
        this.cacheHit = cacheHit;
    }

    static Advice advise(StorageProfile storage, ColdPageTimes cold, ServerFacts server) {
        PageCostAdvisor advisor =
                new PageCostAdvisor(new PlannerModel(cold, storage.cachedReadUs()), server.cacheHit());
        double current = Double.parseDouble(server.current(Setting.RANDOM_PAGE_COST));
        double best = CANDIDATES.stream()
                .min(Comparator.comparingDouble(advisor::worstSlowdown))
                .orElseThrow();
        double worstNow = advisor.worstSlowdown(current);
        double worstThen = advisor.worstSlowdown(best);
        double noise = 1 + Math.max(storage.randomReadSpread(), storage.sequentialReadSpread());
        String when = server.cacheHit().isPresent()
                ? "at " + Units.plain(100 * server.cacheHit().getAsDouble()) + "% cache hits"
                : "cold or warm";
        if (worstNow / worstThen <= Math.max(LEAST_MARGIN, noise)) {
            return server.keep(
                    Setting.RANDOM_PAGE_COST,
                    "Worst modelled plan, " + when + ": " + Units.times(worstNow) + " slower than the best;"
                            + " no value does clearly better.");
        }
        return server.advise(
                Setting.RANDOM_PAGE_COST,
                Units.plain(best),
                "Worst modelled plan, " + when + ": " + Units.times(worstThen) + " slower than the best, against "
                        + Units.times(worstNow) + " at " + Units.plain(current) + ". Cost: where a plan changes, "
                        + advisor.losses(current, best) + ".");
    }

    private String losses(double before, double after) {
        return "up to " + Units.times(model.worstLoss(before, after, 0)) + " the time cold and "
                + Units.times(model.worstLoss(before, after, 1)) + " warm";
    }

    private double worstSlowdown(double randomPageCost) {
        return cacheHit.isPresent()
                ? model.worstSlowdown(randomPageCost, cacheHit.getAsDouble())
                : Math.max(model.worstSlowdown(randomPageCost, 0), model.worstSlowdown(randomPageCost, 1));
    }
}

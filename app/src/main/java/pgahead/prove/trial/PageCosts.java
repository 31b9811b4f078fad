package pgahead.prove.trial;

import java.util.List;
import java.util.stream.Stream;
import pgahead.postgres.settings.ContextSetting;
import pgahead.postgres.settings.Setting;
import pgahead.postgres.settings.Settings;
import pgahead.postgres.settings.Versions;
import pgahead.prove.result.PlanStudyResult;
import pgahead.tune.advice.ServerFacts;
import pgahead.util.Units;

/** The values of {@code random_page_cost} that are tried. They are multiples of the server's {@code seq_page_cost}. */
public record PageCosts(double seqPageCost) {
    public static PageCosts of(ServerFacts server) {
        double cost = server.number(ContextSetting.SEQ_PAGE_COST);
        return new PageCosts(cost > 0 ? cost : 1);
    }

    public static Settings at(Settings settings, double value) {
        return settings.with(Setting.RANDOM_PAGE_COST, Units.plain(value));
    }

    public static double valueOf(Settings settings) {
        return Double.parseDouble(settings.get(Setting.RANDOM_PAGE_COST));
    }

    /** Ascending, with the values of these settings among them. */
    public List<Double> valuesWith(Settings one, Settings other) {
        return Stream.concat(
                        PlanStudyResult.PAGE_COSTS.stream().map(this::inServersUnits),
                        Stream.of(valueOf(one), valueOf(other)))
                .distinct()
                .sorted()
                .toList();
    }

    public double inServersUnits(double sequentialPages) {
        return Units.significant(sequentialPages * seqPageCost);
    }

    /** Of values that do alike for the queries at hand, the nearest to PostgreSQL's default is the safest for all others. */
    public double distanceFromUsual(double value) {
        return Math.abs(Math.log(
                value / inServersUnits(Double.parseDouble(Setting.RANDOM_PAGE_COST.defaultIn(Versions.NEWEST)))));
    }
}

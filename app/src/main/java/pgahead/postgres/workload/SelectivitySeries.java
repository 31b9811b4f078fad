package pgahead.postgres.workload;

import java.util.List;
import java.util.Map;
import java.util.function.DoubleFunction;

/**
 * One query at growing sizes, somewhere along which looking rows up loses to scanning the table.
 *
 * @param shares of the table's rows, ascending
 * @param alternatives switches that force each way of running it, whether or not the planner would ever pick it
 */
public record SelectivitySeries(
        String name,
        String table,
        List<Double> shares,
        DoubleFunction<Query> at,
        List<Map<String, String>> alternatives) {
    public List<Query> queries() {
        return shares.stream().map(at::apply).toList();
    }
}

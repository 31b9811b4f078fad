package pgahead.watch;

import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import pgahead.util.Units;

/** Time, by what it went on. */
final class Seconds<K> {
    private final Map<K, Double> byKey = new HashMap<>();
    private double total;

    void add(K key, double seconds) {
        byKey.merge(key, seconds, Double::sum);
        total += seconds;
    }

    double total() {
        return total;
    }

    double of(K key) {
        return byKey.getOrDefault(key, 0.0);
    }

    double where(Predicate<K> wanted) {
        return byKey.keySet().stream().filter(wanted).mapToDouble(this::of).sum();
    }

    double shareOf(K key) {
        return share(of(key), total);
    }

    /** The largest first. */
    List<K> keys() {
        return byKey.keySet().stream()
                .sorted(Comparator.comparingDouble((K key) -> -of(key)).thenComparing(String::valueOf))
                .toList();
    }

    <N> Seconds<N> groupedBy(Function<K, N> group) {
        Seconds<N> grouped = new Seconds<>();
        byKey.forEach((key, seconds) -> grouped.add(group.apply(key), seconds));
        return grouped;
    }

    List<WatchResult.Share> shares() {
        return keys().stream()
                .map(key -> new WatchResult.Share(String.valueOf(key), Units.significant(shareOf(key))))
                .toList();
    }

    /** Of nothing, it is 0. */
    static double share(double part, double whole) {
        return whole > 0 ? part / whole : 0;
    }
}

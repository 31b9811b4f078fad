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
    private static final int MAX_KEYS = 64;

    private final Map<K, Double> byKey = new HashMap<>();
    private double total;

    void add(K key, double seconds) {
        byKey.merge(key, seconds, Double::sum);
        total += seconds;
    }

    /** For keys of which a server may show any number. Further ones are left out. */
    void addIfRoom(K key, double seconds) {
        if (byKey.size() < MAX_KEYS || byKey.containsKey(key)) {
            add(key, seconds);
        }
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

    List<WatchResult.Share<K>> shares() {
        return sharesOf(total);
    }

    List<WatchResult.Share<K>> sharesOf(double wholeSeconds) {
        return keys().stream()
                .map(key -> new WatchResult.Share<>(key, Units.significant(share(of(key), wholeSeconds))))
                .toList();
    }

    /** Of nothing, it is 0. */
    static double share(double part, double whole) {
        return whole > 0 ? part / whole : 0;
    }
}

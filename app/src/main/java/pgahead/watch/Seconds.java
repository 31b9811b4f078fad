package pgahead.watch;

import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import pgahead.util.Units;

/** Time, by what it went on. */
final class Seconds<K> {
    /** For keys that are no text or number, which JSON cannot have in a map. */
    record Part<K>(K key, double seconds) {}

    private static final int MAX_KEYS = 64;

    private final Map<K, Double> byKey = new HashMap<>();
    private double total;

    void add(K key, double seconds) {
        byKey.merge(key, seconds, Double::sum);
        total += seconds;
    }

    /** For keys of which a server may show any number. A further one gets in only in place of one with less time. */
    void addIfRoom(K key, double seconds) {
        if (byKey.size() >= MAX_KEYS && !byKey.containsKey(key)) {
            Map.Entry<K, Double> least = Collections.min(byKey.entrySet(), Map.Entry.comparingByValue());
            if (least.getValue() >= seconds) {
                return;
            }
            total -= least.getValue();
            byKey.remove(least.getKey());
        }
        add(key, seconds);
    }

    void addAll(Map<K, Double> more) {
        more.forEach(this::add);
    }

    void addAllIfRoom(Map<K, Double> more) {
        more.forEach(this::addIfRoom);
    }

    Map<K, Double> asMap() {
        return Map.copyOf(byKey);
    }

    void addParts(List<Part<K>> more) {
        more.forEach(part -> addIfRoom(part.key, part.seconds));
    }

    /** The largest first. */
    List<Part<K>> parts(int most) {
        return keys().stream().limit(most).map(key -> new Part<>(key, of(key))).toList();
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

package pgahead.tune.advice;

import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.function.ToIntFunction;
import java.util.stream.Collectors;
import pgahead.baseline.ScanSettings;
import pgahead.common.Samples;
import pgahead.tune.profile.Scan;
import pgahead.tune.profile.ScanTime;

/** Measured scan times, to be narrowed down and compared. */
record ScanTable(List<ScanTime> times) {
    boolean isEmpty() {
        return times.isEmpty();
    }

    ScanTable where(Predicate<Scan> wanted) {
        return new ScanTable(
                times.stream().filter(time -> wanted.test(time.scan())).toList());
    }

    ScanTable withDefaultCombining() {
        return where(scan -> scan.combineBlocks() == ScanSettings.DEFAULT_COMBINE_BLOCKS);
    }

    ScanTable of(Scan.Method method) {
        return where(scan -> scan.method() == method);
    }

    ScanTable of(Scan.Pattern... patterns) {
        return where(scan -> List.of(patterns).contains(scan.pattern()));
    }

    /** The scans that share the value of {@code held} at which {@code varied} was tried most widely. */
    ScanTable varying(ToIntFunction<Scan> varied, ToIntFunction<Scan> held) {
        return by(held).values().stream()
                .max(Comparator.comparingInt(group -> group.by(varied).size()))
                .orElse(this);
    }

    NavigableMap<Integer, ScanTable> by(ToIntFunction<Scan> setting) {
        return times.stream()
                .collect(Collectors.groupingBy(
                        time -> setting.applyAsInt(time.scan()),
                        TreeMap::new,
                        Collectors.collectingAndThen(Collectors.toList(), ScanTable::new)));
    }

    Optional<Double> bestUs(Scan.Pattern pattern) {
        return of(pattern).times.stream().map(ScanTime::usPerBlock).min(Comparator.naturalOrder());
    }

    /**
     * The least value of a setting whose worst slowdown is as small as any: its time relative to the best value's, on
     * the pattern where that is greatest.
     */
    int leastGoodValue(ToIntFunction<Scan> setting) {
        NavigableMap<Integer, Double> worst = new TreeMap<>();
        for (Scan.Pattern pattern : Scan.Pattern.values()) {
            NavigableMap<Integer, Double> curve = of(pattern).smoothed(setting);
            curve.forEach((value, us) -> worst.merge(value, us / Collections.min(curve.values()), Math::max));
        }
        return Choice.leastNearBest(worst);
    }

    /**
     * Each time is replaced by the middle one of it and its neighbours. That leaves a curve that only falls as it is, and
     * takes out the one lucky or unlucky point that would decide where the curve is nearly flat.
     */
    private NavigableMap<Integer, Double> smoothed(ToIntFunction<Scan> setting) {
        NavigableMap<Integer, Double> raw = new TreeMap<>();
        times.forEach(time -> raw.merge(setting.applyAsInt(time.scan()), time.quietUs(), Math::min));
        List<Integer> values = List.copyOf(raw.keySet());
        List<Double> us = List.copyOf(raw.values());
        for (int index = 1; index + 1 < values.size(); index++) {
            raw.put(
                    values.get(index),
                    Samples.of(us.subList(index - 1, index + 2)).median());
        }
        return raw;
    }

    /** The scans at this value of a setting, or at the nearest one below that was measured. */
    ScanTable at(ToIntFunction<Scan> setting, int value) {
        Map.Entry<Integer, ScanTable> entry = by(setting).floorEntry(value);
        return entry == null ? new ScanTable(List.of()) : entry.getValue();
    }

    /** How many times longer a pattern takes in {@code other} than here. */
    Optional<Double> speedupOver(ScanTable other, Scan.Pattern pattern) {
        return bestUs(pattern).flatMap(here -> other.bestUs(pattern).map(there -> there / here));
    }
}

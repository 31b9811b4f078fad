package pgahead.advice;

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
import pgahead.profile.Scan;
import pgahead.profile.ScanTime;

/** Measured scan times, to be narrowed down and compared. */
record ScanTable(List<ScanTime> times) {
    /** Fixed, since an allowance that followed each run's spread would itself move the advice. */
    private static final double QUIET_NOISE = 0.04;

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
        for (ScanTime time : times) {
            double slowdown = time.quietUs()
                    / of(time.scan().pattern()).times.stream()
                            .mapToDouble(ScanTime::quietUs)
                            .min()
                            .orElseThrow();
            worst.merge(setting.applyAsInt(time.scan()), slowdown, Math::max);
        }
        return Choice.leastNearBest(worst, QUIET_NOISE);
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

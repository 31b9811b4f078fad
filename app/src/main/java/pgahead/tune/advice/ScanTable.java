package pgahead.tune.advice;

import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.function.ToIntFunction;
import pgahead.postgres.readahead.ScanSettings;
import pgahead.tune.profile.Scan;
import pgahead.tune.profile.ScanTime;

/** Measured scan times, to be narrowed down and compared. */
record ScanTable(List<ScanTime> times) {
    ScanTable of(Scan.Method method, Scan.Pattern pattern) {
        return where(scan -> scan.method() == method && scan.pattern() == pattern);
    }

    ScanTable withDefaultCombining() {
        return where(scan -> scan.combineBlocks() == ScanSettings.DEFAULT_COMBINE_BLOCKS);
    }

    ScanTable where(Predicate<Scan> wanted) {
        return new ScanTable(
                times.stream().filter(time -> wanted.test(time.scan())).toList());
    }

    /** Over the values of {@code varied} from 1 up, at the value of {@code held} at which most of them were tried. */
    Optional<TimeCurve> curve(ToIntFunction<Scan> varied, ToIntFunction<Scan> held) {
        Map<Integer, NavigableMap<Integer, TimeCurve.Point>> byHeld = new TreeMap<>();
        where(scan -> varied.applyAsInt(scan) > 0)
                .times
                .forEach(time -> byHeld.computeIfAbsent(held.applyAsInt(time.scan()), _ -> new TreeMap<>())
                        .put(varied.applyAsInt(time.scan()), TimeCurve.Point.of(time)));
        return byHeld.values().stream()
                .max(Comparator.comparingInt(Map::size))
                .filter(points -> points.size() > 1)
                .map(TimeCurve::smoothed);
    }

    /** Under whichever of these settings suited the scan most. */
    Optional<TimeCurve.Point> best() {
        return times.stream().min(Comparator.comparingDouble(ScanTime::quietUs)).map(TimeCurve.Point::of);
    }
}

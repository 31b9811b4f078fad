package pgahead.history;

import java.time.Duration;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import pgahead.watch.WaitKind;

/**
 * How many sessions are usually at work around some time, on each wait and in each query. It is the lower third of the surrounding hours,
 * so it follows the day's rhythm, and an incident may take up most of a short history without becoming usual.
 */
final class Usual {
    static final Duration REACH = Duration.ofHours(3);
    private static final int MOST_MINUTES = 45;

    private final List<Minute> around;
    private final Map<WaitKind, Double> byWait = new EnumMap<>(WaitKind.class);
    private final Map<Long, Double> byQuery = new HashMap<>();
    private final double sessions;

    /** There must be one. */
    Usual(List<Minute> minutes) {
        int step = Math.ceilDiv(minutes.size(), MOST_MINUTES);
        around = IntStream.iterate(0, at -> at < minutes.size(), at -> at + step)
                .mapToObj(minutes::get)
                .toList();
        sessions = lowerThird(Minute::sessions);
    }

    double sessions() {
        return sessions;
    }

    double sessions(WaitKind wait) {
        return byWait.computeIfAbsent(wait, _ -> lowerThird(minute -> minute.sessions(wait)));
    }

    double sessions(long queryKey) {
        return byQuery.computeIfAbsent(queryKey, _ -> lowerThird(minute -> minute.sessions(queryKey)));
    }

    private double lowerThird(ToDoubleFunction<Minute> figure) {
        double[] values = new double[around.size()];
        Arrays.setAll(values, at -> figure.applyAsDouble(around.get(at)));
        Arrays.sort(values);
        return values[(values.length - 1) / 3];
    }
}

package pgahead.measure;

import java.util.List;

/** Contestants take turns, forwards and backwards, so that a drift in the machine's speed falls on all alike. */
public final class Turns {
    /** One contestant's run. */
    @FunctionalInterface
    public interface Turn<T, E extends Exception> {
        void take(T contestant, double shareDone) throws E;
    }

    private Turns() {}

    /** For callers that decide after each round whether there is time for another. */
    public static <T> List<T> inRound(List<T> contestants, int round) {
        return round % 2 == 0 ? contestants : contestants.reversed();
    }

    public static <T, E extends Exception> void take(List<T> contestants, int rounds, Turn<T, E> turn) throws E {
        double taken = 0;
        for (int round = 0; round < rounds; round++) {
            for (T contestant : inRound(contestants, round)) {
                turn.take(contestant, taken++ / rounds / contestants.size());
            }
        }
    }
}

package pgahead.apply;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import pgahead.postgres.settings.InForce;

/** Puts back what a record says was there. It looks before each step, so it can follow an apply or an undo that was cut off anywhere. */
public final class Undo {
    public enum State {
        TO_RESTORE,
        ALREADY_RESTORED,
        /** By someone else, since; it is left alone. */
        CHANGED,
        OUT_OF_REACH
    }

    /** {@code underneath} is what the server has without an entry in {@code postgresql.auto.conf}, where that is known. */
    public record Step(Change change, State state, Optional<String> now, Optional<InForce> underneath) {}

    private Undo() {}

    public static List<Step> steps(UndoLog.Stored stored, Store store) throws IOException {
        List<Step> steps = new ArrayList<>();
        for (Change change : stored.entry().changes()) {
            steps.add(step(change, store));
        }
        return steps;
    }

    /** The record stays open while any of it is out of reach. */
    public static List<Step> run(UndoLog.Stored stored, Store store) throws IOException {
        List<Step> steps = new ArrayList<>();
        for (Change change : stored.entry().changes().reversed()) {
            steps.addFirst(step(change, store));
            if (steps.getFirst().state() == State.TO_RESTORE) {
                store.write(change, change.before());
                if (!store.read(change).equals(change.before())) {
                    throw new IOException(change.label() + " did not go back to what it was");
                }
            }
        }
        store.reload();
        store.awaitInForce(steps.stream()
                .filter(step -> step.state() != State.OUT_OF_REACH)
                .map(Step::change)
                .toList());
        if (steps.stream().noneMatch(step -> step.state() == State.OUT_OF_REACH)) {
            UndoLog.close(stored, store);
        }
        return steps;
    }

    private static Step step(Change change, Store store) throws IOException {
        if (!store.reaches(change)) {
            return new Step(change, State.OUT_OF_REACH, Optional.empty(), Optional.empty());
        }
        Optional<String> now = store.read(change);
        return new Step(
                change,
                now.equals(change.before())
                        ? State.ALREADY_RESTORED
                        : now.filter(change.after()::equals).isPresent() ? State.TO_RESTORE : State.CHANGED,
                now,
                store.underneath(change));
    }
}

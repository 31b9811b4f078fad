package pgahead.tune.advice;

import java.util.Optional;

/** What a rule decides about its setting. All text is whole sentences. */
sealed interface Outcome {
    record Change(String value, String gain, String risk) implements Outcome {
        @Override
        public String reason() {
            return gain + " " + risk;
        }
    }

    /** The evidence is there, and shows no gain that is worth a change. */
    record Keep(String reason) implements Outcome {}

    /** The evidence that would be needed is missing. */
    record NotMeasured(String reason) implements Outcome {}

    String reason();

    default Optional<Change> asChange() {
        return this instanceof Change change ? Optional.of(change) : Optional.empty();
    }
}

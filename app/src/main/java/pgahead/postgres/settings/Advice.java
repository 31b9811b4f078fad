package pgahead.postgres.settings;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.util.Locale;
import java.util.Optional;

/**
 * One setting, as results hold it. Values are strings, as {@code postgresql.conf} takes them; one that is to be left alone
 * has {@code value} equal to {@code current}.
 *
 * @param source where the current value comes from: {@code default}, or {@code file:line}
 * @param restart whether a change takes effect only when the server restarts
 * @param reason all that there is to say, the gain and the risk included
 * @param outcome what the headline, the snippets and {@code apply} all obey
 */
@RecordBuilder
public record Advice(
        @JsonProperty("name") String name,
        @JsonProperty("value") String value,
        @JsonProperty("current") String current,
        @JsonProperty("source") String source,
        @JsonProperty("scope") Scope scope,
        @JsonProperty("tablespace") Optional<String> tablespace,
        @JsonProperty("restart") boolean restart,
        @JsonProperty("reason") String reason,
        @JsonProperty("outcome") Kind outcome,
        @JsonProperty("gain") Optional<String> gain,
        @JsonProperty("risk") Optional<String> risk) {
    public enum Scope {
        SERVER,
        TABLESPACE,
        KERNEL;

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    public enum Kind {
        CHANGE,
        KEEP,
        NOT_MEASURED;

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT).replace('_', '-');
        }
    }

    /** A file may have been edited. Where its value and its outcome contradict each other, nobody can tell which was meant. */
    public Advice {
        if (value.equals(current)) {
            outcome = outcome == Kind.CHANGE ? Kind.KEEP : outcome;
        } else if (outcome != Kind.CHANGE) {
            throw new IllegalArgumentException("the outcome for " + name + " is " + outcome
                    + ", yet its value differs from current. To have it changed, make the outcome change");
        }
        // It goes into a command that the user is invited to run as root.
        if (scope == Scope.KERNEL && !value.matches("\\d{1,10}")) {
            throw new IllegalArgumentException("the value of " + name + " must be a whole number");
        }
    }

    public Advice because(String newGain, String newRisk) {
        return AdviceBuilder.builder(this)
                .reason(newGain + " " + newRisk)
                .gain(Optional.of(newGain))
                .risk(Optional.of(newRisk))
                .build();
    }

    public Advice withValue(String newValue) {
        Kind kind = newValue.equals(current) ? Kind.KEEP : Kind.CHANGE;
        return AdviceBuilder.builder(this).value(newValue).outcome(kind).build();
    }

    /** Empty for the kernel's, and for a name that a saved result should not have. */
    public Optional<Setting> setting() {
        return Setting.named(name);
    }

    public boolean changes() {
        return outcome == Kind.CHANGE;
    }

    public String label() {
        return name + tablespace.map(space -> " on tablespace " + space).orElse("");
    }
}

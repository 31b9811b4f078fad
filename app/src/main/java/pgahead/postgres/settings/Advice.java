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
 * @param outcome empty in results that were saved before it was added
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
        @JsonProperty("outcome") Optional<Kind> outcome,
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

    public Advice because(String newGain, String newRisk) {
        return AdviceBuilder.builder(this)
                .reason(newGain + " " + newRisk)
                .gain(Optional.of(newGain))
                .risk(Optional.of(newRisk))
                .build();
    }

    public Advice withValue(String newValue) {
        Optional<Kind> kind = Optional.of(newValue.equals(current) ? Kind.KEEP : Kind.CHANGE);
        return AdviceBuilder.builder(this).value(newValue).outcome(kind).build();
    }

    /** Empty for the kernel's, and for a name that a saved result should not have. */
    public Optional<Setting> setting() {
        return Setting.named(name);
    }

    public boolean changes() {
        return !value.equals(current);
    }

    /** The values decide, since a saved result may be older than {@code outcome}, or edited. */
    public Kind kind() {
        return changes()
                ? Kind.CHANGE
                : outcome.filter(Kind.NOT_MEASURED::equals).orElse(Kind.KEEP);
    }

    public String label() {
        return name + tablespace.map(space -> " on tablespace " + space).orElse("");
    }
}

package pgahead.tune.advice;

import java.util.Locale;
import java.util.Optional;
import pgahead.postgres.settings.InForce;
import pgahead.postgres.settings.Setting;

/**
 * One setting, as results hold it. Values are strings, as {@code postgresql.conf} takes them; one that is to be left alone
 * has {@code value} equal to {@code current}.
 *
 * @param source where the current value comes from: {@code default}, or {@code file:line}
 * @param restart whether a change takes effect only when the server restarts
 * @param reason all that there is to say, the gain and the risk included
 * @param outcome empty in results that were saved before it was added
 */
public record Advice(
        String name,
        String value,
        String current,
        String source,
        Scope scope,
        Optional<String> tablespace,
        boolean restart,
        String reason,
        Optional<Kind> outcome,
        Optional<String> gain,
        Optional<String> risk) {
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

    static Advice of(String name, InForce now, Scope scope, Optional<String> tablespace, Outcome outcome) {
        Optional<Outcome.Change> change = outcome.asChange();
        return new Advice(
                name,
                change.map(Outcome.Change::value).orElse(now.value()),
                now.value(),
                now.source(),
                scope,
                tablespace,
                Setting.named(name).filter(Setting::needsRestart).isPresent(),
                outcome.reason(),
                Optional.of(
                        switch (outcome) {
                            case Outcome.Change _ -> Kind.CHANGE;
                            case Outcome.Keep _ -> Kind.KEEP;
                            case Outcome.NotMeasured _ -> Kind.NOT_MEASURED;
                        }),
                change.map(Outcome.Change::gain),
                change.map(Outcome.Change::risk));
    }

    /** With a reason that is not split into a gain and a risk. */
    public Advice because(String newReason) {
        return new Advice(
                name,
                value,
                current,
                source,
                scope,
                tablespace,
                restart,
                newReason,
                outcome,
                Optional.empty(),
                Optional.empty());
    }

    public Advice withValue(String newValue) {
        Optional<Kind> kind = Optional.of(newValue.equals(current) ? Kind.KEEP : Kind.CHANGE);
        return new Advice(name, newValue, current, source, scope, tablespace, restart, reason, kind, gain, risk);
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

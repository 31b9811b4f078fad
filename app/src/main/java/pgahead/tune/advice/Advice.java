package pgahead.tune.advice;

import java.util.Locale;
import java.util.Optional;

/**
 * One setting. Values are strings, as {@code postgresql.conf} takes them; one best left alone has {@code value} equal to
 * {@code current}.
 *
 * @param source where the current value comes from: {@code default}, or {@code file:line}
 * @param restart whether a change takes effect only when the server restarts
 */
public record Advice(
        String name,
        String value,
        String current,
        String source,
        Scope scope,
        Optional<String> tablespace,
        boolean restart,
        String reason) {

    public enum Scope {
        SERVER,
        TABLESPACE,
        KERNEL;

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    public Advice because(String newReason) {
        return new Advice(name, value, current, source, scope, tablespace, restart, newReason);
    }

    public boolean changes() {
        return !value.equals(current);
    }
}

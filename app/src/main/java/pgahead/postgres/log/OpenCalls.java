package pgahead.postgres.log;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.function.Consumer;

/** Joins the entries of one call: its bind and its execution, and a statement and the duration that follows it. Any of them may be missing. */
final class OpenCalls {
    /** {@code bindMs} is what has been logged of it so far. */
    private record Open(LoggedStatement statement, boolean isBind, double bindMs) {}

    private static final int MAX_SESSIONS = 5000;
    private static final long MAX_CHARACTERS = 8L * LogFormat.MAX_CHARACTERS;

    private final Consumer<LoggedStatement> sink;
    private final LinkedHashMap<LoggedStatement.Sender, Open> bySender = new LinkedHashMap<>();
    private long characters;

    OpenCalls(Consumer<LoggedStatement> sink) {
        this.sink = sink;
    }

    void takeBind(LoggedStatement bind) {
        close(bind.sender());
        hold(new Open(bind, true, 0));
    }

    void take(LoggedStatement statement) {
        Open open = bySender.get(statement.sender());
        double bindMs = 0;
        if (open != null
                && open.isBind
                && statement.isRun()
                && open.statement.sql().equals(statement.sql())) {
            bindMs = remove(statement.sender()).orElseThrow().statement.ms().orElse(0);
        } else if (open != null) {
            close(statement.sender());
        }
        if (statement.ms().isEmpty()
                && statement.isRun()
                && statement.sender().session().isPresent()) {
            hold(new Open(statement, false, bindMs));
        } else {
            sink.accept(
                    bindMs == 0
                            ? statement
                            : timed(statement, bindMs + statement.ms().orElse(0))
                                    .build());
        }
    }

    /** Returns whether a statement was waiting for it. */
    boolean takeDuration(LoggedStatement.Sender sender, double ms) {
        Open open = bySender.get(sender);
        if (open == null || open.isBind) {
            return false;
        }
        remove(sender);
        sink.accept(timed(open.statement, open.bindMs + ms).timedApart(true).build());
        return true;
    }

    void finish() {
        List.copyOf(bySender.keySet()).forEach(this::close);
    }

    private void hold(Open open) {
        bySender.put(open.statement.sender(), open);
        characters += charactersOf(open);
        while (bySender.size() > MAX_SESSIONS || characters > MAX_CHARACTERS) {
            close(bySender.firstEntry().getKey());
        }
    }

    private void close(LoggedStatement.Sender sender) {
        remove(sender)
                .ifPresent(open -> sink.accept(
                        open.bindMs == 0
                                ? open.statement
                                : timed(open.statement, open.bindMs)
                                        .timedApart(true)
                                        .build()));
    }

    private Optional<Open> remove(LoggedStatement.Sender sender) {
        Optional<Open> open = Optional.ofNullable(bySender.remove(sender));
        characters -= open.map(OpenCalls::charactersOf).orElse(0L);
        return open;
    }

    private static LoggedStatementBuilder timed(LoggedStatement statement, double ms) {
        return LoggedStatementBuilder.builder(statement).ms(OptionalDouble.of(ms));
    }

    private static long charactersOf(Open open) {
        return open.statement.sql().length()
                + open.statement.parameters().stream()
                        .mapToLong(value -> value.orElse("").length())
                        .sum();
    }
}

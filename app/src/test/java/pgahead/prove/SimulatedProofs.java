package pgahead.prove;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import pgahead.host.Host;
import pgahead.output.ProveSection;
import pgahead.output.text.Text;
import pgahead.postgres.settings.Advice;
import pgahead.postgres.testbed.Testbed;
import pgahead.prefetch.budget.Pacer;
import pgahead.prove.result.ProveResult;
import pgahead.prove.result.ProveResultBuilder;
import pgahead.prove.trial.Budget;
import pgahead.prove.trial.QueryRunner;
import pgahead.stream.engine.Clock;
import pgahead.util.Progress;

/** What the proofs on made-up servers share: a clock that only their runs advance, and the rest of a result. */
final class SimulatedProofs implements Clock {
    private long nowNanos;

    @Override
    public long nanos() {
        return nowNanos;
    }

    @Override
    public void sleepUntil(long deadlineNanos) {
        nowNanos = deadlineNanos;
    }

    void spend(double ms) {
        nowNanos += (long) (1e6 * ms);
    }

    double seconds() {
        return (double) nowNanos / 1e9;
    }

    QueryRunner runner(Testbed testbed, Duration time, BooleanSupplier stop) {
        nowNanos = 0;
        Progress silent = new Progress() {
            @Override
            public void update(String activity, double shareDone) {}

            @Override
            public void note(String message) {}
        };
        return new QueryRunner(
                testbed, Duration.ofMinutes(1), new Budget(time, this), Pacer.unhindered(), silent, stop);
    }

    ProveResult finish(ProveResultBuilder result, ProveResult.Score score, Optional<String> server) {
        return result.machine(Host.withoutDisk())
                .server(Optional.empty())
                .setup(new ProveResult.Setup(
                        18,
                        server,
                        "made up",
                        Optional.empty(),
                        1,
                        Optional.empty(),
                        seconds(),
                        score,
                        Optional.empty()))
                .build();
    }

    static List<String> changes(ProveResult result) {
        return result.advice().stream()
                .filter(Advice::changes)
                .map(advice -> advice.name() + "=" + advice.value())
                .toList();
    }

    /** As the terminal gets it, on one line. */
    static String text(ProveResult result) {
        return Text.of(new ProveSection(result)).replaceAll("\\s+", " ");
    }
}

package pgahead.prove;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.function.Predicate;
import pgahead.common.Units;
import pgahead.postgres.settings.Setting;
import pgahead.testbed.Settings;
import pgahead.tune.advice.Advice;

/** What follows from the fresh runs: the winner, the verdict, and each setting with its evidence. */
final class Judgement {
    private final Proof.Request request;
    private final Confirmation runs;
    private final Optional<Settings> advised;
    private final List<Search.Step> steps;
    private final String baseline;
    private final boolean scratch;
    private final Candidate winner;

    Judgement(
            Proof.Request request,
            Confirmation runs,
            Optional<Settings> advised,
            List<Search.Step> steps,
            boolean scratch) {
        this.request = request;
        this.runs = runs;
        this.advised = advised;
        this.steps = steps;
        this.scratch = scratch;
        baseline = scratch ? "the defaults" : "the server's settings";
        winner = runs.winner();
    }

    Candidate winner() {
        return winner;
    }

    String verdict() {
        return Verdict.of(runs, winner, baseline);
    }

    List<Advice> advice() {
        List<Advice> advice = new ArrayList<>();
        winner.settings().values().forEach((setting, value) -> {
            if (setting != Setting.EFFECTIVE_CACHE_SIZE && (scratch || setting != Setting.MAINTENANCE_IO_CONCURRENCY)) {
                advice.add(request.server().advise(setting, value, reason(setting, value)));
            }
        });
        // Scratch tables are too small to show the first, and the kernel's settings are not ours to try.
        request.tuneAdvice().stream()
                .filter(next -> next.name().equals(Setting.EFFECTIVE_CACHE_SIZE.settingName())
                        || next.scope() == Advice.Scope.KERNEL)
                .filter(_ -> scratch)
                .forEach(next -> advice.add(next.because("From tune, and not proved. " + next.reason())));
        if (!scratch && advised.isPresent()) {
            Setting cacheSize = Setting.EFFECTIVE_CACHE_SIZE;
            advice.add(request.server()
                    .advise(cacheSize, winner.settings().get(cacheSize), "As in the winning candidate."));
        }
        return advice;
    }

    List<String> remarks() {
        List<String> remarks = new ArrayList<>();
        double chosen = relativeTime(Search.Step::chosen).orElse(1);
        relativeTime(step -> Candidate.IO_URING.equals(step.settings().get(Setting.IO_METHOD.settingName())))
                .ifPresent(
                        ring -> remarks.add(
                                "In the search io_uring took " + Units.number(ring / chosen)
                                        + " of the time of the method chosen."
                                        + " It is never advised from a scratch cluster: under seccomp or a low memlock limit, production would not start."));
        if (!scratch) {
            remarks.add(
                    "The runs compared are repeats, so they show a cold cache only for data that does not fit in memory.");
        }
        return remarks;
    }

    private OptionalDouble relativeTime(Predicate<Search.Step> wanted) {
        return steps.stream()
                .filter(step -> step.question().equals(Setting.IO_METHOD.settingName()))
                .filter(wanted)
                .mapToDouble(Search.Step::relative)
                .findFirst();
    }

    private String reason(Setting setting, String value) {
        Optional<String> tunes = advised.map(settings -> settings.get(setting));
        boolean changes = !value.equals(request.server().current(setting));
        if (winner.name().equals(Candidate.DEFAULT)) {
            return tunes.filter(other -> !other.equals(value))
                    .map(other -> "tune's advice, with " + other + ", was not clearly faster.")
                    .orElse("No candidate was clearly faster.");
        }
        if (tunes.isEmpty()) {
            return changes
                    ? "Part of the fastest candidate, confirmed on fresh runs."
                    : "No change was clearly faster.";
        }
        if (!tunes.get().equals(value)) {
            return "Corrects tune's " + tunes.get() + ": the candidate with this was the faster on fresh runs.";
        }
        String tunesReason = request.tuneAdvice().stream()
                .filter(next -> next.name().equals(setting.settingName()))
                .map(Advice::reason)
                .findFirst()
                .orElse("");
        return changes
                ? "Confirmed on fresh runs. " + tunesReason
                : "tune would keep it, and no change was confirmed as faster.";
    }
}

package pgahead.prove;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.function.Predicate;
import pgahead.measure.Ratio;
import pgahead.postgres.settings.Advice;
import pgahead.postgres.settings.Setting;
import pgahead.postgres.settings.Settings;
import pgahead.tune.advice.ServerFacts;

/** What follows from the fresh runs: the winner, the verdict, and each setting with its evidence. */
final class ProofAdvice {
    private final Proof.Request request;
    private final FinalRuns runs;
    private final Optional<Settings> advised;
    private final List<Search.Step> steps;
    private final String baseline;
    private final boolean controlsCache;
    private final Candidate winner;

    ProofAdvice(
            Proof.Request request,
            FinalRuns runs,
            Optional<Settings> advised,
            List<Search.Step> steps,
            boolean controlsCache) {
        this.request = request;
        this.runs = runs;
        this.advised = advised;
        this.steps = steps;
        this.controlsCache = controlsCache;
        baseline = request.server().origin() == ServerFacts.Origin.DEFAULTS ? "the defaults" : "the server's settings";
        winner = runs.winner();
    }

    Candidate winner() {
        return winner;
    }

    String verdict() {
        return Verdict.of(runs, winner, baseline, changeRequest());
    }

    Optional<ChangeRequest> changeRequest() {
        return request.hasUsersQueries() ? Optional.of(runs.changeRequest(winner)) : Optional.empty();
    }

    List<Advice> advice() {
        Settings tested = winner.settings().only(this::isTested);
        List<Advice> advice = new ArrayList<>();
        tested.values().forEach((setting, value) -> advice.add(judged(setting, value)));
        request.tuneAdvice().stream()
                .filter(Advice::changes)
                .filter(next -> switch (next.scope()) {
                    case SERVER ->
                        next.setting()
                                .filter(setting -> tested.has(setting)
                                        || !setting.existsIn(request.server().version()))
                                .isEmpty();
                    case TABLESPACE -> true;
                    // A running server may be on another machine.
                    case KERNEL -> controlsCache;
                })
                .forEach(next -> advice.add(next.because(
                        "This is from tune, and its own effect was not timed. "
                                + next.gain().orElse(next.reason()),
                        next.risk().orElse("It was not measured here."))));
        return advice;
    }

    /** Scratch tables are too small to show the cache's size, and a user's queries do no maintenance. */
    private boolean isTested(Setting setting) {
        return (controlsCache && !request.hasUsersQueries())
                ? setting != Setting.EFFECTIVE_CACHE_SIZE
                : setting != Setting.MAINTENANCE_IO_CONCURRENCY
                        && (setting != Setting.EFFECTIVE_CACHE_SIZE || advised.isPresent());
    }

    List<String> remarks() {
        List<String> remarks = new ArrayList<>();
        double chosen = relativeTime(Search.Step::chosen).orElse(1);
        relativeTime(step -> Candidate.IO_URING.equals(step.settings().get(Setting.IO_METHOD.settingName())))
                .ifPresent(
                        ring -> remarks.add(
                                "In the search, against the method that was chosen, io_uring was "
                                        + Ratio.factor(ring / chosen) + "."
                                        + " It is never advised from a scratch cluster or a copy: under seccomp or a low memlock limit, production would not start."));
        if (!controlsCache && !runs.leftAdviceUntested() && !runs.sawDisk()) {
            remarks.add(
                    runs.result(winner).cold().isPresent()
                            ? "No first read waited for the disk, so this proof speaks only for cached data. For true cold runs, give a stopped copy to prove -D."
                            : "The runs compared are repeats, so they show a cold cache only for data that does not fit in memory. To compare first reads too, give a log to --log, or a pgbench script that draws its values.");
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

    /** The fresh runs compare whole candidates, so they show one setting's effect only if no other changed. */
    private Advice judged(Setting setting, String value) {
        Optional<String> tunes = advised.map(settings -> settings.get(setting));
        String overruled = tunes.filter(other -> !other.equals(value))
                .map(other -> " It replaces tune's " + other + ".")
                .orElse("");
        if (value.equals(request.server().current(setting))) {
            return request.server()
                    .advise(
                            setting,
                            value,
                            overruled.isEmpty()
                                    ? "No other value was clearly faster."
                                    : "tune advised " + tunes.orElseThrow()
                                            + ", but as part of a set of changes that lost as a whole.");
        }
        long changes = winner.settings().values().entrySet().stream()
                .filter(entry -> !entry.getValue().equals(request.server().current(entry.getKey())))
                .count();
        String total = runs.result(winner).overall().orElseThrow().inWords();
        String timed = runs.leftAdviceUntested()
                ? "Its gain was not tested. With all the changes, the cached queries together were " + total + "."
                : changes == 1
                        ? "With this as the only change, the queries together were " + total + "."
                        : "It was timed as one of " + changes + " changes, with which the queries together were "
                                + total + ".";
        String alone = steps.stream()
                .filter(step -> step.chosen()
                        && step.relative() < 1
                        && step.settings().equals(Map.of(setting.settingName(), value)))
                .map(step -> " Varied alone in the search, it made the queries tried there "
                        + Ratio.factor(step.relative()) + ".")
                .findFirst()
                .orElse("");
        Optional<Advice> fromTune = request.tuneAdvice().stream()
                .filter(next -> next.scope() == Advice.Scope.SERVER
                        && next.name().equals(setting.settingName())
                        && next.value().equals(value))
                .findFirst();
        long losses = Verdict.countLosses(runs.result(winner));
        return request.server()
                .advise(setting, value, "")
                .because(
                        timed
                                + overruled
                                + alone
                                + fromTune.flatMap(Advice::gain)
                                        .map(gain -> " From tune: " + gain)
                                        .orElse(""),
                        (losses == 0
                                        ? "No timed query was clearly slower. "
                                        : (losses == 1 ? "One timed query was" : losses + " timed queries were")
                                                + " slower, as the verdict says. ")
                                + fromTune.flatMap(Advice::risk)
                                        .orElse(
                                                setting == Setting.RANDOM_PAGE_COST
                                                                || setting == Setting.EFFECTIVE_CACHE_SIZE
                                                        ? "Queries that were not timed may get other plans too, and some worse ones."
                                                        : "Other queries, and more clients at once than were timed, may fare differently."));
    }
}

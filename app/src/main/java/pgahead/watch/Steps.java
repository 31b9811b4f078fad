package pgahead.watch;

import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import pgahead.postgres.live.Look;
import pgahead.postgres.settings.Setting;
import pgahead.util.Units;
import pgahead.watch.Step.Action;
import pgahead.watch.WatchResult.QueryWaits;
import pgahead.watch.WatchResult.Reads;
import pgahead.watch.disk.DiskLimit;
import pgahead.watch.disk.DiskLoad;

/** Turns a result's facts into the steps that would shorten the wait for reads. A pure function. */
record Steps(WatchResult result) {
    private static final double LEAST_SHARE = 0.05;

    /** With so much of the best step's gain, a step that costs nothing is tried first. */
    private static final double NEARLY_AS_MUCH = 0.75;

    private static final int VOLUME_FACTOR = 2;

    /** What a network volume takes for a read that does not queue. */
    private static final double UNQUEUED_READ_MS = 1;

    List<Step> inOrderOfGain() {
        return Stream.of(
                        follow(),
                        raiseSettings(),
                        provePlans(),
                        addMemory(),
                        fasterVolume(),
                        slowAutovacuum(),
                        findLimit(),
                        tuneLongReads())
                .flatMap(Optional::stream)
                .filter(step -> !step.queries().isEmpty() && rank(step) >= LEAST_SHARE)
                .sorted(Comparator.comparingDouble(step -> -rank(step)))
                .toList();
    }

    static Optional<Step> recommended(List<Step> steps) {
        return steps.stream()
                .filter(step -> !step.action().costsMoney()
                        && step.removedShare().orElse(0.0)
                                >= NEARLY_AS_MUCH
                                        * steps.getFirst().removedShare().orElse(1.0)
                        && steps.getFirst().action().costsMoney())
                .findFirst()
                .or(() -> steps.stream().findFirst());
    }

    /** A step whose gain is unknown stands where it would if it removed a third of the wait that it bears on. */
    private double rank(Step step) {
        return step.removedShare().orElseGet(() -> waitShareOf(step.queries()) / 3);
    }

    private Optional<Step> follow() {
        return Optional.of(step(
                                Action.FOLLOW,
                                query -> Gains.isFreeToGain(query)
                                        && query.reads()
                                                .filter(Reads::followable)
                                                .isPresent())
                        .removedShare(result.followableShare())
                        .atMost(!new Gains(result).knowsRoom())
                        .build())
                .filter(_ -> result.follower() == Follower.POSSIBLE);
    }

    private Optional<Step> raiseSettings() {
        StepBuilder step =
                step(Action.RAISE_SETTINGS, query -> has(query, Cause.IO_WORKERS) || has(query, Cause.LOW_CONCURRENCY));
        List<QueryWaits> held = step.queries().stream()
                .map(result.queries()::get)
                .filter(query -> query.reads().flatMap(Reads::setting).isPresent())
                .toList();
        Raises raises = new Raises(result);
        List<Step.Change> changes = raises.forQueries(held);
        double waitShare = waitShareOf(step.queries());
        double waitLeft = held.stream()
                .mapToDouble(query -> result.readWaitShareOf(query) / raises.speedupOf(query, changes))
                .sum();
        Gains gains = new Gains(result);
        return changes.isEmpty() || waitLeft == 0
                ? Optional.empty()
                : Optional.of(step.settings(changes)
                        .removedShare(Optional.of(gains.ofMoreAtOnce(waitShare, waitShare / waitLeft)))
                        .atMost(!gains.knowsRoom())
                        .build());
    }

    /** A bitmap scan in place of an index scan is likely only where the page cost is low. Other plans are left to the follower, if there can be one. */
    private Optional<Step> provePlans() {
        StepBuilder likely = step(
                Action.PROVE_PLANS,
                query -> Gains.isFreeToGain(query)
                        && query.reads().flatMap(Reads::setting).isPresent());
        double lateShare = likely.queries().stream()
                .map(result.queries()::get)
                .mapToDouble(query -> result.readWaitShareOf(query)
                        * query.reads().flatMap(Reads::lateShare).orElse(1.0))
                .sum();
        Step withGain = likely.removedShare(
                        Optional.of(new Gains(result).ofMoreAtOnce(lateShare, new Raises(result).scanDepth())))
                .atMost(true)
                .build();
        Step other = step(
                        Action.PROVE_PLANS,
                        query -> Gains.isFreeToGain(query)
                                && query.reads()
                                        .filter(reads -> !reads.followable() || result.follower() != Follower.POSSIBLE)
                                        .filter(reads -> reads.lateShare().orElse(1.0) >= LEAST_SHARE)
                                        .flatMap(Reads::form)
                                        .filter(QueryForm::mayHaveBetterPlan)
                                        .isPresent())
                .build();
        return Optional.of(StepBuilder.builder(rank(withGain) >= rank(other) ? withGain : other)
                .queries(Stream.concat(withGain.queries().stream(), other.queries().stream())
                        .distinct()
                        .sorted()
                        .toList())
                .build());
    }

    private Optional<Step> addMemory() {
        return result.savings()
                .worthBuying()
                .map(point -> step(Action.ADD_MEMORY, query -> query.reads().isPresent())
                        .removedShare(Optional.of(point.readsRemovedShare()))
                        .extraBytes(Optional.of(point.extraBytes()))
                        .build());
    }

    /** It gains only as far as the server asks for enough reads at once. */
    private Optional<Step> fasterVolume() {
        StepBuilder step = step(Action.FASTER_VOLUME, query -> has(query, Cause.DISK_LIMIT) && !isAutovacuum(query));
        Optional<DiskLoad> load = result.disk();
        Optional<DiskLimit> limit = result.diskLimit().map(now -> {
            boolean byBandwidth = load.filter(
                            known -> known.mbPerS() / now.mbPerS().orElse(Double.MAX_VALUE)
                                    > known.readsPerS() / now.iops().orElse(Double.MAX_VALUE))
                    .isPresent();
            return new DiskLimit(
                    now.iops().filter(_ -> !byBandwidth).map(iops -> VOLUME_FACTOR * iops),
                    now.mbPerS().filter(_ -> byBandwidth || load.isEmpty()).map(mbPerS -> VOLUME_FACTOR * mbPerS),
                    now.source());
        });
        double wanted = Setting.WORKERS_PER_READ
                * limit.flatMap(DiskLimit::iops).orElse(0.0)
                * Math.min(UNQUEUED_READ_MS, load.map(DiskLoad::readMs).orElse(UNQUEUED_READ_MS))
                / 1e3;
        Raises raises = new Raises(result);
        boolean asksEnough = load.filter(
                        known -> known.hasLongReads() || Math.max(known.readsAtOnce(), raises.asked()) < wanted)
                .isEmpty();
        return Optional.of(step.removedShare(
                        Optional.of(Units.significant(waitShareOf(step.queries()) * (1 - 1.0 / VOLUME_FACTOR))))
                .atMost(!asksEnough)
                .limit(limit)
                .settings(raises.workersFor(Math.min(wanted, raises.asked())))
                .build());
    }

    private Optional<Step> slowAutovacuum() {
        return Optional.of(step(Action.SLOW_AUTOVACUUM, query -> has(query, Cause.DISK_LIMIT) && isAutovacuum(query))
                .build());
    }

    private Optional<Step> findLimit() {
        return Optional.of(
                step(Action.FIND_LIMIT, query -> has(query, Cause.UNDETERMINED)).build());
    }

    private Optional<Step> tuneLongReads() {
        return Optional.of(step(
                        Action.TUNE_LONG_READS,
                        query -> query.cause().isEmpty()
                                && query.reads().flatMap(Reads::pattern).equals(Optional.of(ReadPattern.SEQUENTIAL)))
                .build());
    }

    private StepBuilder step(Action action, Predicate<QueryWaits> helped) {
        return StepBuilder.builder()
                .action(action)
                .settings(List.of())
                .queries(IntStream.range(0, result.queries().size())
                        .filter(at -> helped.test(result.queries().get(at)))
                        .boxed()
                        .toList());
    }

    private double waitShareOf(List<Integer> queries) {
        return Math.min(
                1,
                queries.stream()
                        .map(result.queries()::get)
                        .mapToDouble(result::readWaitShareOf)
                        .sum());
    }

    private static boolean has(QueryWaits query, Cause cause) {
        return query.cause().equals(Optional.of(cause));
    }

    private static boolean isAutovacuum(QueryWaits query) {
        return query.backendType().equals(Look.AUTOVACUUM);
    }
}

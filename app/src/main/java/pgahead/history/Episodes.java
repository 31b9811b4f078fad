package pgahead.history;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import pgahead.watch.Stretch;
import pgahead.watch.WaitKind;
import pgahead.watch.disk.DiskLimit;

/** Finds the runs of minutes that stand out. A lock queue or a full disk swells every query, so only what those leave unexplained is a further one. */
final class Episodes {
    /**
     * A minute that stands out in one way.
     *
     * @param query the one that has grown most in that way
     */
    record Sign(
            HistoryFile.Entry entry,
            Incident.Kind kind,
            WaitKind waitKind,
            double sessions,
            double usualSessions,
            Optional<Long> query,
            boolean queryIsUsual) {
        double excessSeconds() {
            return Math.max(sessions - usualSessions, sessions / 10)
                    * entry.minute().seconds();
        }

        long epochMinute() {
            return entry.minute().epochMinute();
        }
    }

    /** The signs ascend in time. */
    record Episode(Incident.Kind kind, List<Sign> signs) {
        double excessSeconds() {
            return signs.stream().mapToDouble(Sign::excessSeconds).sum();
        }

        /** The largest first. */
        List<Sign> ownSigns() {
            return signs.stream()
                    .filter(sign -> sign.kind == kind)
                    .sorted(Comparator.comparingDouble(sign -> -sign.excessSeconds()))
                    .toList();
        }
    }

    /** A shorter stretch has too few looks to judge. */
    private static final double LEAST_SECONDS = 10;

    /** One session that works for half of a minute. */
    private static final double LEAST_SESSIONS = 0.45;

    private static final double LEAST_SHARE_OF_USUAL = 0.05;
    private static final double WAIT_GROWTH = 2;
    private static final double QUERY_GROWTH = 3;
    private static final double AT_LIMIT_SHARE = 0.8;

    /** An episode goes on over one quiet minute. */
    private static final int MOST_MINUTES_APART = 2;

    private final Optional<DiskLimit> paidLimit;

    Episodes(Optional<DiskLimit> paidLimit) {
        this.paidLimit = paidLimit;
    }

    /** Those of the span, the largest first. The entries ascend in time, and reach beyond it to show what is usual. */
    List<Episode> in(Span span, List<HistoryFile.Entry> entries) {
        List<HistoryFile.Entry> judged = entries.stream()
                .filter(entry -> entry.minute().seconds() >= LEAST_SECONDS)
                .toList();
        NavigableMap<Long, List<Minute>> byHour = judged.stream()
                .map(HistoryFile.Entry::minute)
                .collect(Collectors.groupingBy(Episodes::hourOf, TreeMap::new, Collectors.toList()));
        Map<Long, Usual> usualByHour = new HashMap<>();
        Map<Incident.Kind, Episode> open = new EnumMap<>(Incident.Kind.class);
        List<Episode> episodes = new ArrayList<>();
        for (HistoryFile.Entry entry : judged) {
            if (!span.covers(entry.minute())) {
                continue;
            }
            Usual usual =
                    usualByHour.computeIfAbsent(
                            hourOf(entry.minute()),
                            hour -> new Usual(byHour
                                    .subMap(hour - Usual.REACH.toHours(), true, hour + Usual.REACH.toHours(), true)
                                    .values()
                                    .stream()
                                    .flatMap(List::stream)
                                    .toList()));
            for (Sign sign : signsOf(entry, usual)) {
                Episode episode = open.get(sign.kind);
                if (episode == null
                        || sign.epochMinute() - episode.signs.getLast().epochMinute() > MOST_MINUTES_APART) {
                    episode = new Episode(sign.kind, new ArrayList<>());
                    open.put(sign.kind, episode);
                    episodes.add(episode);
                }
                episode.signs.add(sign);
            }
        }
        return withEdgesJoined(episodes).stream()
                .sorted(Comparator.comparingDouble(episode -> -episode.excessSeconds()))
                .toList();
    }

    /** In its first and last minutes, which it fills only in part, an incident may look like one of a vaguer kind. */
    private static List<Episode> withEdgesJoined(List<Episode> episodes) {
        Map<Long, List<Episode>> byNeighbouringMinute = new HashMap<>();
        for (Episode episode : episodes) {
            LongStream.of(
                            episode.signs.getFirst().epochMinute() - 1,
                            episode.signs.getLast().epochMinute() + 1)
                    .forEach(minute -> byNeighbouringMinute
                            .computeIfAbsent(minute, _ -> new ArrayList<>())
                            .add(episode));
        }
        List<Episode> kept = new ArrayList<>();
        for (Episode episode : episodes) {
            Sign only = episode.signs.getFirst();
            byNeighbouringMinute.getOrDefault(only.epochMinute(), List.of()).stream()
                    .filter(other -> episode.signs.size() == 1
                            && episode.kind.isVague()
                            && other.kind.compareTo(episode.kind) < 0
                            && other.ownSigns().getFirst().query.equals(only.query))
                    .findFirst()
                    .ifPresentOrElse(
                            other -> other.signs.add(
                                    only.epochMinute() < other.signs.getFirst().epochMinute() ? 0 : other.signs.size(),
                                    only),
                            () -> kept.add(episode));
        }
        return kept;
    }

    private List<Sign> signsOf(HistoryFile.Entry entry, Usual usual) {
        Minute minute = entry.minute();
        double least = Math.max(LEAST_SESSIONS, LEAST_SHARE_OF_USUAL * usual.sessions());
        Predicate<WaitKind> hasGrown = wait ->
                minute.sessions(wait) >= least && minute.sessions(wait) >= WAIT_GROWTH * usual.sessions(wait) + least;
        boolean isLocked = hasGrown.test(WaitKind.LOCKS);
        boolean isAtLimit =
                minute.sessions(WaitKind.READS) >= LEAST_SESSIONS && (minute.diskAtLimit() || usesPaidLimit(minute));
        List<Sign> signs = new ArrayList<>();
        if (isLocked) {
            signs.add(ofWait(entry, Incident.Kind.LOCK_QUEUE, WaitKind.LOCKS, usual, Stretch.QueryTime::lockSeconds));
        }
        if (isAtLimit) {
            signs.add(ofWait(
                    entry,
                    Incident.Kind.DISK_LIMIT,
                    WaitKind.READS,
                    usual,
                    query -> query.readSeconds() - usual.sessions(query.key()) * minute.seconds()));
        }
        if (minute.replayHeldBack()) {
            signs.add(new Sign(entry, Incident.Kind.REPLAY_LAG, WaitKind.OTHER, 1, 0, Optional.empty(), true));
        }
        ToDoubleFunction<Stretch.QueryTime> unexplained = query ->
                (query.seconds() - (isLocked ? query.lockSeconds() : 0) - (isAtLimit ? query.readSeconds() : 0))
                        / minute.seconds();
        Stretch.QueryTime grown = null;
        for (Stretch.QueryTime query : minute.queries().reversed()) {
            double sessions = unexplained.applyAsDouble(query);
            grown = sessions >= least && sessions >= QUERY_GROWTH * usual.sessions(query.key()) + least ? query : grown;
        }
        WaitKind wait = null;
        for (WaitKind next : minute.secondsByWait().keySet()) {
            if (next != WaitKind.LOCKS
                    && !(isAtLimit && next == WaitKind.READS)
                    && hasGrown.test(next)
                    && (wait == null
                            || minute.sessions(next) - usual.sessions(next)
                                    > minute.sessions(wait) - usual.sessions(wait))) {
                wait = next;
            }
        }
        // Where a wait has grown by far more than one query has, the cause is not in that query.
        if (grown != null
                && (wait == null
                        || 2 * (minute.sessions(grown.key()) - usual.sessions(grown.key()))
                                >= minute.sessions(wait) - usual.sessions(wait))) {
            double usualSessions = usual.sessions(grown.key());
            signs.add(new Sign(
                    entry,
                    Incident.Kind.QUERY,
                    Objects.requireNonNullElse(wait, WaitKind.OTHER),
                    minute.sessions(grown.key()),
                    usualSessions,
                    Optional.of(grown.key()),
                    usualSessions > 0));
        } else if (wait != null) {
            boolean isReads = wait == WaitKind.READS;
            signs.add(ofWait(
                    entry,
                    Incident.Kind.WAIT,
                    wait,
                    usual,
                    query -> isReads
                            ? query.readSeconds()
                            : query.seconds() - query.readSeconds() - query.lockSeconds()));
        }
        return signs;
    }

    private boolean usesPaidLimit(Minute minute) {
        return paidLimit
                .filter(limit ->
                        limit.usedShare(minute.diskReads() / minute.seconds(), minute.diskMb() / minute.seconds())
                                >= AT_LIMIT_SHARE)
                .isPresent();
    }

    private static Sign ofWait(
            HistoryFile.Entry entry,
            Incident.Kind kind,
            WaitKind wait,
            Usual usual,
            ToDoubleFunction<Stretch.QueryTime> weight) {
        Optional<Long> query = entry.minute().queries().stream()
                .max(Comparator.comparingDouble(weight))
                .map(Stretch.QueryTime::key);
        return new Sign(
                entry,
                kind,
                wait,
                entry.minute().sessions(wait),
                usual.sessions(wait),
                query,
                query.filter(key -> usual.sessions(key) > 0).isPresent());
    }

    private static long hourOf(Minute minute) {
        return Math.floorDiv(minute.epochMinute(), 60);
    }
}

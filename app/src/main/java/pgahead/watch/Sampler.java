package pgahead.watch;

import java.io.IOException;
import java.time.Duration;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import pgahead.host.Host;
import pgahead.host.Machine;
import pgahead.postgres.live.ActivitySampler;
import pgahead.postgres.live.LiveServer;
import pgahead.postgres.live.Look;
import pgahead.postgres.settings.Versions;
import pgahead.watch.disk.DiskLimit;
import pgahead.watch.disk.Slice;

/** Samples a server over one connection, and adds what it sees to some observations, of which the first is the longest. */
final class Sampler {
    static final Duration COUNTING_PAUSE = Duration.ofSeconds(2);

    /** Counters are read when this many times their cost has passed, which makes a quarter of a percent of a core. */
    private static final int PAUSE_OVER_COST = 400;

    private final LiveServer live;
    private final Optional<DiskLimit> paidLimit;
    private final boolean mayBurst;
    private final Machine machine = Host.withoutDisk();
    private final CounterReader reader;
    private final FileNames files;
    private final Optional<ServerHost> host;
    private final ActivitySampler activity;
    private Surroundings found;
    private Surroundings server;
    private Optional<LockHolder> lockHolder = Optional.empty();
    private long countNanos;
    private long lockNanos;
    private long replayNanos;

    /** {@code mayBurst} allows it to time the disk, on the server's host. */
    Sampler(LiveServer live, Optional<DiskLimit> paidLimit, boolean mayBurst) throws IOException {
        Versions.requireKnown(live.version(), live.session().address());
        live.requireMonitoring();
        this.live = live;
        this.paidLimit = paidLimit;
        this.mayBurst = mayBurst;
        found = Surroundings.of(live);
        reader = new CounterReader(live, found.relations().isPresent());
        files = new FileNames(live.refusals(), found.database(), found.charset());
        host = ServerHost.of(live);
        server = completed(Map.of());
        activity = new ActivitySampler(live, true);
        lockNanos = replayNanos = System.nanoTime();
        countNanos = lockNanos + COUNTING_PAUSE.toNanos();
    }

    /** Waits until the next look is due, and for about {@code leastPause}. */
    Look look(List<Observation> all, Duration leastPause) throws IOException {
        Look look = activity.next(leastPause);
        all.forEach(seen -> seen.add(look, server));
        addLockHolder(look, all);
        if (host.isPresent()) {
            Map<String, Slice> growth = host.get().deviceGrowth();
            all.forEach(seen -> seen.addDevices(growth));
            if (mayBurst
                    && look.sessions().stream()
                            .anyMatch(session -> session.doing().isRead())) {
                host.get().addBurstsIfDue(growth);
            }
        }
        if (look.startup().isPresent() && System.nanoTime() - replayNanos >= 0) {
            addReplayPosition(all);
        }
        return look;
    }

    void lookAtCacheIfDue() {
        host.ifPresent(ServerHost::lookAtCacheIfDue);
    }

    boolean isCountDue() {
        return System.nanoTime() - countNanos >= 0;
    }

    /** Reads the counters. With {@code anew}, also the settings and the catalog, whether or not they seem to have changed. */
    void count(List<Observation> all, boolean anew) throws IOException {
        long startNanos = System.nanoTime();
        Observation longest = all.getFirst();
        Counters growth = reader.growth();
        all.forEach(seen -> seen.add(growth));
        host.flatMap(ServerHost::cacheGrowth).ifPresent(cache -> all.forEach(seen -> seen.add(cache)));
        if (anew) {
            live.refresh();
        }
        if (anew || found.isOutdatedBy(longest, growth)) {
            found = Surroundings.of(live);
        }
        Map<Counters.StatementKey, QueryTally> cut = longest.cutQueries(Diagnosis.MAX_QUERIES);
        reader.textsOf(cut.keySet(), found)
                .forEach((key, text) -> Objects.requireNonNull(cut.get(key)).complete(text));
        server = completed(files.ownersOf(longest.files()));
        countNanos =
                startNanos + Math.max(COUNTING_PAUSE.toNanos(), PAUSE_OVER_COST * (System.nanoTime() - startNanos));
    }

    /** Does nothing on a primary. */
    void addReplayPosition(List<Observation> all) throws IOException {
        reader.replayPosition().ifPresent(position -> all.forEach(seen -> seen.replay.add(position)));
        replayNanos = System.nanoTime() + COUNTING_PAUSE.toNanos();
    }

    /** Asks the server nothing. */
    Stretch stretchOf(Observation seen) {
        List<String> refused = live.refusals().sources();
        return new Stretch(
                seen,
                server,
                machine,
                refused.isEmpty() ? Set.of() : Set.of(new Limitation(Limitation.Kind.REFUSED, refused)));
    }

    /** The session that has waited longest is nearest to the head of its queue. */
    private void addLockHolder(Look look, List<Observation> all) throws IOException {
        List<Look.Backend> waiters = look.sessions().stream()
                .filter(session -> session.waitType().equals("Lock"))
                .toList();
        if (waiters.isEmpty()) {
            lockHolder = Optional.empty();
            return;
        }
        if (System.nanoTime() - lockNanos >= 0) {
            lockHolder = LockHolder.before(
                    Collections.max(waiters, Comparator.comparingDouble(Look.Backend::ageMs)), live.refusals(), server);
            lockNanos = System.nanoTime() + COUNTING_PAUSE.toNanos();
        }
        lockHolder.ifPresent(
                holder -> all.forEach(seen -> seen.lockHolders.addIfRoom(holder, waiters.size() * look.seconds())));
    }

    private Surroundings completed(Map<Look.File, FileNames.Owner> fileOwners) throws IOException {
        return SurroundingsBuilder.builder(found)
                .fileOwners(fileOwners)
                .paidLimit(paidLimit)
                .deviceByTablespace(host.map(ServerHost::deviceByTablespace).orElse(Map.of()))
                .burstIopsByDevice(host.map(ServerHost::burstIopsByDevice).orElse(Map.of()))
                .follower(
                        found.allowsFollower() && host.isPresent() && host.get().runsFollower()
                                ? Follower.RUNNING
                                : found.follower())
                .build();
    }
}

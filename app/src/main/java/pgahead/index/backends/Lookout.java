package pgahead.index.backends;

import java.io.IOException;
import java.util.List;
import java.util.Objects;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;
import pgahead.host.PolledFile;
import pgahead.host.SystemFiles;
import pgahead.postgres.client.Session;
import pgahead.postgres.datadir.ClusterFiles;
import pgahead.postgres.datadir.DataDirectory;
import pgahead.postgres.datadir.ServerProcess;
import pgahead.postgres.datadir.ServerTracker;
import pgahead.postgres.live.LiveServer;
import pgahead.postgres.settings.Feature;
import pgahead.stream.engine.Clock;
import pgahead.util.BadInputException;
import pgahead.util.FollowerLog;
import pgahead.util.Units;

/** Chooses how to see the server's reads, anew at each of its starts, and surveys it only while the host reads at all. */
public final class Lookout implements Backends {
    /** A scan goes unhelped for about half of this. On a virtual machine, waking up this often can take nearly 1% of a core. */
    private static final long PAUSE_NANOS = 50_000_000;

    /** Once the host has read nothing for a while. */
    private static final long QUIET_PAUSE_NANOS = 100_000_000;

    /** For so long after a scan has been helped, the pause is shorter. */
    private static final long ALERT_NANOS = 3_000_000_000L;

    private static final long ALERT_PAUSE_NANOS = 20_000_000;

    /** While searching pays. It then grows by this share of the time for which no backend has read. */
    private static final long EAGER_PAUSE_NANOS = 1_000_000;

    private static final int QUIET_OVER_EAGER_PAUSE = 32;
    private static final int EAGER_PAUSE_OVER_COST = 5;
    private static final long COUNTING_NANOS = 2_000_000_000;

    /** Long enough for a few reads of a network volume. */
    private static final long SUSPECT_PAUSE_NANOS = 5_000_000;

    private static final long IDLE_PAUSE_NANOS = 250_000_000;
    private static final long SERVER_CHECK_NANOS = 1_000_000_000;
    private static final long BLIND_CHECK_NANOS = 10_000_000_000L;

    /** The host's count leaves out network file systems. */
    private static final long FORCED_SURVEY_NANOS = 5_000_000_000L;

    /** The kernel adds that count up over all processors, which takes longer on a large host. */
    private static final int PAUSE_OVER_COST = 300;

    private static final int LOOK_PAUSE_OVER_COST = 100;
    private static final long MOST_SKEW_BYTES = 64 * Units.KB;
    private static final int VMSTAT_BYTES = 4096;

    private final DataDirectory data;
    private final ClusterFiles cluster;
    private final SystemFiles system;
    private final ServerNames server;
    private final ServerTracker tracker;
    private final FollowerLog log;
    private final Clock clock;
    private final PolledFile vmstat;
    private final PolledFile ownIo;
    private Sight sight = Sight.WAITING;
    private long attachedStart;
    private @Nullable Survey survey;
    private boolean standby;
    private long nextCheckNanos;
    private long nextTryNanos;
    private long surveyedNanos;
    private long helpedNanos;
    private long lastHostKb;
    private long hostReadNanos;
    private long foundNanos;

    /** Of sweeps that were in vain, on average over all. */
    private long sweepCostNanos;

    private long lookCostNanos;
    private long countedNanos;
    private long readsAwaited;

    /** By all of the host's processes but this one, and that at the last survey. */
    private long hostBytes;

    private long surveyedHostBytes;
    private boolean expectsMore;
    private long leastCostNanos = Long.MAX_VALUE / PAUSE_OVER_COST;
    private boolean suspectsOnly;

    public Lookout(
            DataDirectory data,
            ClusterFiles cluster,
            SystemFiles system,
            ServerNames server,
            FollowerLog log,
            Clock clock)
            throws IOException {
        tracker = new ServerTracker(data, system, clock, log::once);
        this.data = data;
        this.cluster = cluster;
        this.system = system;
        this.server = server;
        this.log = log;
        this.clock = clock;
        vmstat = new PolledFile(system.path("/proc/vmstat"), VMSTAT_BYTES);
        ownIo = new PolledFile(system.path("/proc/self/io"), VMSTAT_BYTES);
        nextCheckNanos = clock.nanos();
        nextTryNanos = nextCheckNanos;
        surveyedNanos = nextCheckNanos;
        helpedNanos = foundNanos = countedNanos = nextCheckNanos - ALERT_NANOS;
    }

    @Override
    public Sight sight() {
        return sight;
    }

    @Override
    public boolean isStandby() {
        return standby;
    }

    @Override
    public boolean isWorthSurveying() throws IOException {
        if (clock.nanos() - nextCheckNanos >= 0) {
            checkServer();
        }
        return survey != null
                && (hostHasRead()
                        || suspectsOnly
                        || expectsMore
                        || clock.nanos() - surveyedNanos > FORCED_SURVEY_NANOS);
    }

    @Override
    public List<Backend> survey(boolean isEager) throws IOException {
        Survey current = Objects.requireNonNull(survey);
        long startNanos = clock.nanos();
        boolean isCounted = hostBytes > surveyedHostBytes;
        boolean isSecondLook = suspectsOnly;
        boolean sweeps = isEager && current.isCheap();
        List<Backend> found = sweeps
                ? current.sweep(isCounted ? hostBytes - surveyedHostBytes : Integer.MAX_VALUE)
                : current.look(suspectsOnly);
        suspectsOnly = !sweeps && !suspectsOnly && current.hasSuspects();
        // Where the host's count stands still, this is the only sign that more may come.
        expectsMore = !found.isEmpty() && !(sweeps && isCounted);
        surveyedHostBytes = Math.max(surveyedHostBytes, hostBytes);
        surveyedNanos = clock.nanos();
        lookCostNanos +=
                sweeps || isSecondLook || !current.isCheap() ? 0 : (surveyedNanos - startNanos - lookCostNanos) / 4;
        foundNanos = found.isEmpty() ? foundNanos : surveyedNanos;
        sweepCostNanos += ((sweeps && current.sweptInVain() ? surveyedNanos - startNanos : 0) - sweepCostNanos) / 4;
        return found;
    }

    @Override
    public long pauseNanos(boolean isEager) {
        if (survey == null || suspectsOnly) {
            return survey == null ? IDLE_PAUSE_NANOS : SUSPECT_PAUSE_NANOS;
        }
        long usualNanos = Math.clamp(
                Math.max(PAUSE_OVER_COST * leastCostNanos, isEager ? 0 : LOOK_PAUSE_OVER_COST * lookCostNanos),
                clock.nanos() - helpedNanos < ALERT_NANOS
                        ? ALERT_PAUSE_NANOS
                        : clock.nanos() - hostReadNanos < ALERT_NANOS ? PAUSE_NANOS : QUIET_PAUSE_NANOS,
                IDLE_PAUSE_NANOS);
        long quietNanos = Math.min(clock.nanos() - foundNanos, clock.nanos() - helpedNanos);
        long eagerNanos = Math.max(
                EAGER_PAUSE_OVER_COST * (leastCostNanos + sweepCostNanos), quietNanos / QUIET_OVER_EAGER_PAUSE);
        return isEager && survey.isCheap() ? Math.clamp(eagerNanos, EAGER_PAUSE_NANOS, usualNanos) : usualNanos;
    }

    @Override
    public long readsAwaited() {
        if (survey != null && clock.nanos() - countedNanos > COUNTING_NANOS && surveyedNanos - countedNanos > 0) {
            countedNanos = clock.nanos();
            readsAwaited += survey.takeReadsAwaited();
        }
        return readsAwaited;
    }

    @Override
    public void expectScans() {
        helpedNanos = clock.nanos();
        if (survey != null) {
            survey.expectScans();
        }
    }

    @Override
    public void startOver() {
        if (survey != null) {
            survey.close();
            survey = null;
        }
        vmstat.close();
        ownIo.close();
        suspectsOnly = false;
        sight = Sight.WAITING;
    }

    private boolean hostHasRead() {
        long startNanos = clock.nanos();
        OptionalLong hostKb = vmstat.labelled("pgpgin");
        leastCostNanos = Math.min(leastCostNanos, clock.nanos() - startNanos);
        if (hostKb.isPresent() && hostKb.getAsLong() != lastHostKb) {
            lastHostKb = hostKb.getAsLong();
            hostReadNanos = startNanos;
            hostBytes = Units.KB * lastHostKb - ownIo.labelled("read_bytes:").orElse(0);
            // Its own reads of a network file system are taken off, though the host has not counted them.
            surveyedHostBytes = Math.min(surveyedHostBytes, hostBytes + MOST_SKEW_BYTES);
        }
        return hostKb.isEmpty() || hostBytes > surveyedHostBytes;
    }

    private void checkServer() throws IOException {
        tracker.look();
        standby = data.recoversFromElsewhere();
        long start = tracker.takesQueries() ? tracker.start() : 0;
        if (start != attachedStart || (survey == null && clock.nanos() - nextTryNanos >= 0)) {
            startOver();
            attachedStart = start;
            String line;
            try {
                line = attach();
            } catch (IOException | BadInputException failure) {
                line = whatToGrant() + ". pg_aios cannot be used instead: " + failure.getMessage();
            }
            log.unlessLast(line);
            nextTryNanos = clock.nanos() + (start == 0 || tracker.expectsChange() ? 0 : BLIND_CHECK_NANOS);
        }
        nextCheckNanos = clock.nanos() + (survey == null ? IDLE_PAUSE_NANOS : SERVER_CHECK_NANOS);
    }

    /** Returns what to tell the user. */
    private String attach() throws IOException {
        if (!tracker.takesQueries()) {
            return tracker.phase() == ServerTracker.Phase.DOWN && tracker.start() != 0
                    ? "the server is down; waiting for it to start"
                    : "waiting for the server to start";
        }
        if (tracker.usesDirectIo()) {
            sight = Sight.DIRECT_IO;
            return "the server uses direct I/O (debug_io_direct), which bypasses the page cache, so prefetching cannot help; idling until it restarts";
        }
        if (tracker.postmaster().filter(ServerProcess::showsReads).isPresent()) {
            survey = new ProcessSurvey(tracker.postmaster().orElseThrow(), cluster, clock);
            sight = Sight.WATCHING_PROCESSES;
            return "watching the server's backends";
        }
        sight = tracker.phase() == ServerTracker.Phase.OUT_OF_SIGHT ? Sight.WAITING : Sight.BLIND;
        if (!Feature.ASYNCHRONOUS_IO.isIn(cluster.version()) || !server.canConnect()) {
            return whatToGrant()
                    + (Feature.ASYNCHRONOUS_IO.isIn(cluster.version())
                            ? ". Or give -d, with a role in pg_monitor, and pg_aios is used instead"
                            : "");
        }
        Session session = server.connect();
        try {
            new LiveServer(session).requireMonitoring();
        } catch (IOException | RuntimeException failure) {
            session.close();
            throw failure;
        }
        survey = new AiosSurvey(session, server::withIndexes, clock);
        sight = Sight.WATCHING_SQL;
        return "watching pg_aios, since this user may not see the backends' reads in /proc. That costs the server more, and covers only the connected database";
    }

    private String whatToGrant() {
        String scope = SystemFiles.read(system.path("/proc/sys/kernel/yama/ptrace_scope"));
        return "cannot see which pages the backends wait for, so nothing is prefetched. "
                + (tracker.postmaster().isEmpty()
                        ? "The server has crashed, or its processes are out of sight; run this as the server's user, in its process namespace"
                        : scope.equals("3")
                                ? "kernel.yama.ptrace_scope is 3, which allows that to nobody until the next boot"
                                : (scope.matches("[12]")
                                                ? "With kernel.yama.ptrace_scope = " + scope + ", grant"
                                                : "Run this as the server's user and group, or grant")
                                        + " it CAP_SYS_PTRACE: AmbientCapabilities=CAP_SYS_PTRACE in a systemd unit, or --cap-add SYS_PTRACE for a container");
    }
}

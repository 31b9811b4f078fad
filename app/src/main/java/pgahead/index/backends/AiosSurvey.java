package pgahead.index.backends;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import pgahead.pagecache.PageId;
import pgahead.postgres.client.Row;
import pgahead.postgres.client.Session;
import pgahead.postgres.datadir.RelationFile;
import pgahead.postgres.live.AioTarget;
import pgahead.stream.engine.Clock;
import pgahead.util.Allowance;
import pgahead.util.Io;

/** Sees backends' reads in {@code pg_aios}, for want of the right to see them in /proc. Each look is a statement, which the server pays for. */
final class AiosSurvey implements Survey {
    /** A backend takes the handle that it last gave back, so a handle's generation counts the reads that it makes one at a time. */
    private record Handle(PageId read, long id, long generation, long nanos) {}

    private static final String READS =
            "SELECT pid, io_id, io_generation, target_desc FROM pg_catalog.pg_get_aios() WHERE f_sync AND state = 'SUBMITTED' AND operation = 'readv'";

    /** Of one of the server's cores. A statement is taken to cost all of the time until its answer. */
    private static final double SERVER_SHARE = 0.05;

    private static final double SAVED_NANOS = 100e6;

    /** A scan is found only from reads that are close together, so searching waits until it can afford a run of looks. */
    private static final double RUN_OF_LOOKS_NANOS = 15e6;

    /** Only some of its reads are seen, and none of its other doings. */
    private static final long GOING_ON_NANOS = 40_000_000;

    private static final long HELPING_NANOS = 200_000_000;

    /** All backends that are followed share one answer for this long, or until the next can be afforded. */
    private static final long SHARED_NANOS = 500_000;

    /** A backend may since have ended its scan. */
    private static final long STALE_NANOS = 4_000_000;

    private final Session session;
    private final Io.Function<RelationFile, List<RelationFile>> indexesOf;
    private final Clock clock;
    private final Allowance serverNanos;
    private final Map<Long, Handle> earlierByPid = new HashMap<>();
    private Map<Long, Handle> latestByPid = Map.of();
    private long askedNanos;
    private long helpedNanos;
    private boolean isSaving;
    private boolean suspects;

    /** Takes over the session. */
    AiosSurvey(Session session, Io.Function<RelationFile, List<RelationFile>> indexesOf, Clock clock) {
        this.session = session;
        this.indexesOf = indexesOf;
        this.clock = clock;
        serverNanos = new Allowance(1e9 * SERVER_SHARE, SAVED_NANOS, clock);
        askedNanos = clock.nanos() - SHARED_NANOS;
        helpedNanos = clock.nanos() - HELPING_NANOS;
    }

    @Override
    public List<Backend> look(boolean suspectsOnly) throws IOException {
        earlierByPid.values().removeIf(handle -> clock.nanos() - handle.nanos() > MEMORY_NANOS);
        List<Backend> found = new ArrayList<>();
        suspects = false;
        latest().forEach((pid, now) -> {
            Handle earlier = earlierByPid.get(pid);
            if (earlier == null || earlier.id() != now.id()) {
                suspects = true;
                earlierByPid.put(pid, now);
            } else if (now.generation() - earlier.generation() >= LEAST_READS) {
                earlierByPid.put(pid, now);
                found.add(new Found(pid, now));
            }
        });
        return found;
    }

    @Override
    public void expectScans() {
        helpedNanos = clock.nanos();
    }

    @Override
    public boolean hasSuspects() {
        return suspects;
    }

    @Override
    public void close() {
        session.close();
    }

    private Map<Long, Handle> latest() throws IOException {
        long startNanos = clock.nanos();
        isSaving =
                serverNanos.balance() < (isSaving && startNanos - helpedNanos > HELPING_NANOS ? RUN_OF_LOOKS_NANOS : 0);
        if (startNanos - askedNanos >= SHARED_NANOS && !isSaving) {
            Map<Long, Handle> byPid = new HashMap<>();
            for (Row row : session.rows(READS)) {
                AioTarget target =
                        row.optional("target_desc").flatMap(AioTarget::in).orElse(null);
                if (target != null
                        && target.block().isPresent()
                        && row.optional("pid").isPresent()) {
                    PageId read = new PageId(target.relation(), target.block().getAsLong());
                    byPid.put(
                            row.whole("pid"),
                            new Handle(read, row.whole("io_id"), row.whole("io_generation"), clock.nanos()));
                }
            }
            latestByPid = byPid;
            askedNanos = clock.nanos();
            serverNanos.spend((double) (askedNanos - startNanos));
        }
        return startNanos - askedNanos < STALE_NANOS ? latestByPid : Map.of();
    }

    private final class Found implements Backend {
        private final long pid;

        private Handle last;
        private long readCalls;

        Found(long pid, Handle first) {
            this.pid = pid;
            last = first;
        }

        @Override
        public long pid() {
            return pid;
        }

        /** The view does not say, so a worker is found anew after each leaf that another has taken. */
        @Override
        public boolean isParallelWorker() {
            return false;
        }

        @Override
        public boolean isAutovacuum() {
            return false;
        }

        @Override
        public Optional<PageId> awaitedRead() throws IOException {
            Handle now = latest().get(pid);
            if (now == null) {
                return Optional.empty();
            }
            readCalls += now.id() == last.id() ? now.generation() - last.generation() : 1;
            last = now;
            return Optional.of(now.read());
        }

        @Override
        public long readCalls() {
            return readCalls;
        }

        @Override
        public Io.Supplier<List<RelationFile>> possibleIndexesOf(RelationFile table) {
            return () -> indexesOf.apply(table);
        }

        @Override
        public long goingOnNanos() {
            return GOING_ON_NANOS;
        }

        @Override
        public long diskBlocks() {
            return readCalls;
        }

        @Override
        public long sleeps() {
            return 0;
        }

        @Override
        public List<RelationFile> openRelations() {
            return List.of();
        }

        @Override
        public void close() {}
    }
}

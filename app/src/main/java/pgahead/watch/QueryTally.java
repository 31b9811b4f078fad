package pgahead.watch;

import io.soabase.recordbuilder.core.RecordBuilder;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import pgahead.postgres.live.Look;
import pgahead.postgres.live.Wait;
import pgahead.postgres.workload.StatementText;
import pgahead.postgres.workload.TableNames;
import pgahead.util.Caches;
import pgahead.util.Units;

/** All that the looks have shown of one query. */
final class QueryTally {
    /** {@code text} has no values. */
    @RecordBuilder
    record Sums(
            long key,
            String text,
            boolean isCut,
            String backendType,
            long database,
            long role,
            Map<Wait, Double> waits,
            List<Seconds.Part<Look.File>> files,
            Map<Integer, Double> readsAhead,
            Map<Integer, Double> readsByAgeStep,
            Map<String, Double> ids,
            long runsSeen,
            double ageMsSeconds,
            double squaredAgeMsSeconds,
            double parallelSeconds,
            double reads,
            double readBytes,
            double overflowSeconds) {}

    private static final int MAX_PROCESSES = 1024;
    private static final int MAX_STORED_CHARACTERS = 16_384;
    private static final int MAX_STORED_FILES = 16;
    private static final double AGE_STEP_FACTOR = 1.25;

    /** That of the ages at which looks find runs that are all alike. */
    private static final double UNIFORM_SPREAD = 0.6;

    /** The same for this query in every observation. */
    final long key;

    StatementText text;
    List<TableNames.Name> tableNames;

    /** Whether the text is only the statement's beginning. */
    boolean isCut;

    final String backendType;
    final long database;
    final long role;
    final Seconds<Wait> waits = new Seconds<>();
    final Seconds<Look.File> files = new Seconds<>();

    /** By how many reads it had asked for, while it waited for one that it had not made itself. */
    final Seconds<Integer> readsAhead = new Seconds<>();

    private final Seconds<Integer> readsByAgeStep = new Seconds<>();
    private final Seconds<String> ids = new Seconds<>();
    private final Map<Long, String> lastRunByPid = Caches.ofAtMost(MAX_PROCESSES);
    private long runsSeen;
    private double ageMsSeconds;
    private double squaredAgeMsSeconds;
    private double parallelSeconds;
    private double reads;
    private double readBytes;
    private double overflowSeconds;

    QueryTally(long key, StatementText text, Look.Backend first, boolean isCut) {
        this.key = key;
        this.text = text;
        this.isCut = isCut;
        tableNames = TableNames.in(first.query());
        backendType = first.type();
        database = first.database();
        role = first.role();
    }

    /** Still empty. */
    QueryTally(Sums first) {
        key = first.key;
        text = new StatementText(first.text);
        isCut = first.isCut;
        tableNames = TableNames.in(first.text);
        backendType = first.backendType;
        database = first.database;
        role = first.role;
    }

    void add(Sums later) {
        if (isCut && !later.isCut) {
            complete(later.text);
        }
        waits.addAll(later.waits);
        files.addParts(later.files);
        readsAhead.addAll(later.readsAhead);
        readsByAgeStep.addAll(later.readsByAgeStep);
        ids.addAllIfRoom(later.ids);
        runsSeen += later.runsSeen;
        ageMsSeconds += later.ageMsSeconds;
        squaredAgeMsSeconds += later.squaredAgeMsSeconds;
        parallelSeconds += later.parallelSeconds;
        reads += later.reads;
        readBytes += later.readBytes;
        overflowSeconds += later.overflowSeconds;
    }

    Sums sums() {
        String shown = text.withoutValues();
        return QueryTallySumsBuilder.builder()
                .key(key)
                .text(shown.substring(0, Math.min(shown.length(), MAX_STORED_CHARACTERS)))
                .isCut(isCut)
                .backendType(backendType)
                .database(database)
                .role(role)
                .waits(waits.asMap())
                .files(files.parts(MAX_STORED_FILES))
                .readsAhead(readsAhead.asMap())
                .readsByAgeStep(readsByAgeStep.asMap())
                .ids(ids.asMap())
                .runsSeen(runsSeen)
                .ageMsSeconds(ageMsSeconds)
                .squaredAgeMsSeconds(squaredAgeMsSeconds)
                .parallelSeconds(parallelSeconds)
                .reads(reads)
                .readBytes(readBytes)
                .overflowSeconds(overflowSeconds)
                .build();
    }

    /** This run has been counted in an earlier observation. */
    void goOnWith(Look.Backend backend) {
        lastRunByPid.put(backend.pid(), backend.run());
    }

    /** The reads are those of the backend's process, which may have gone on to another statement. */
    void add(Look look, Look.Backend backend, List<Look.Read> ofProcess) {
        double seconds = look.seconds();
        waits.add(backend.doing(), seconds);
        backend.queryId().ifPresent(id -> ids.addIfRoom(id, seconds));
        ageMsSeconds += backend.ageMs() * seconds;
        squaredAgeMsSeconds += backend.ageMs() * backend.ageMs() * seconds;
        if (backend.doing().isRead()) {
            readsByAgeStep.add((int) Math.round(Math.log1p(backend.ageMs()) / Math.log(AGE_STEP_FACTOR)), seconds);
        }
        parallelSeconds += backend.parallel() ? seconds : 0;
        if (!lastRunByPid.containsValue(backend.run())) {
            runsSeen++;
            lastRunByPid.put(backend.pid(), backend.run());
        }
        List<Look.Read> own =
                ofProcess.stream().filter(Look.Read::ofSameStatement).toList();
        for (Look.Read read : own) {
            read.file().ifPresent(file -> files.addIfRoom(file, seconds / own.size()));
            reads++;
            readBytes += (double) read.bytes();
        }
        if (backend.doing() == Wait.ASYNCHRONOUS_READ && !own.isEmpty()) {
            readsAhead.add(own.size(), seconds);
        }
        if (WorkerTally.overflows(look, backend, own)) {
            overflowSeconds += seconds;
        }
    }

    void complete(String wholeText) {
        text = new StatementText(wholeText);
        tableNames = TableNames.in(wholeText);
        isCut = false;
    }

    /** Its wait for reads in runs that had already taken so long. */
    double readSecondsAfter(double ageMs) {
        return readsByAgeStep.where(step -> Math.pow(AGE_STEP_FACTOR, step) - 1 >= ageMs);
    }

    double readSeconds() {
        return waits.where(Wait::isRead);
    }

    /** On reads that it meant to have made for it. */
    double asynchronousSeconds() {
        return (readsAhead.total() > 0 ? waits.of(Wait.ASYNCHRONOUS_READ) : 0) + overflowSeconds;
    }

    double parallelShare() {
        return Seconds.share(parallelSeconds, waits.total());
    }

    /** 0 where the version does not tell. */
    double blocksPerRead() {
        return Seconds.share(readBytes, reads) / Units.BLOCK_BYTES;
    }

    Optional<String> id() {
        return ids.keys().stream().findFirst();
    }

    /** A look finds a run half done on average. */
    WatchResult.Runs sampledRuns() {
        double ageMs = Math.max(5e-4, ageMsSeconds / waits.total());
        double spread = Math.sqrt(Math.max(0, squaredAgeMsSeconds / waits.total() - ageMs * ageMs)) / ageMs;
        return WatchResultRunsBuilder.builder()
                .queryId(id())
                .calls(Math.max(1, runsSeen))
                .meanMs(Units.significant(2 * ageMs))
                .spread(Units.significant(Math.max(UNIFORM_SPREAD, spread)))
                .build();
    }
}

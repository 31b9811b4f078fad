package pgahead.watch;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import pgahead.postgres.settings.ContextSetting;
import pgahead.postgres.settings.Setting;
import pgahead.postgres.settings.SettingValues;
import pgahead.util.Units;
import pgahead.watch.WatchResult.QueryWaits;
import pgahead.watch.WatchResult.Reads;
import pgahead.watch.disk.DiskLimit;
import pgahead.watch.disk.DiskLoad;

/** The settings to raise, so that scans have as many reads at the disk as it can use. */
record Raises(WatchResult result) {
    /** PostgreSQL 18's default, which suits any disk that can make more than one read at a time. */
    static final int USUAL_CONCURRENCY = 16;

    static final String SHARED_BUFFERS = ContextSetting.SHARED_BUFFERS.settingName();

    /** At their default, a scan may pin enough of them. */
    private static final long LEAST_SHARED_BYTES = 128 * Units.MB;

    private static final int SHARED_BUFFERS_FACTOR = 4;
    private static final double USUAL_READ_MS = 1;

    /** For the queries that a setting holds back. Raising one alone would only make the other the limit. */
    List<Step.Change> forQueries(List<QueryWaits> queries) {
        List<Step.Change> changes = new ArrayList<>(queries.stream()
                .filter(query -> query.cause().equals(Optional.of(Cause.LOW_CONCURRENCY)))
                .flatMap(query -> query.reads().flatMap(Reads::setting).stream())
                .distinct()
                .map(Raises::forConcurrency)
                .toList());
        double readMs = result.disk().map(DiskLoad::readMs).orElse(USUAL_READ_MS);
        double useful = result.diskLimit()
                .flatMap(DiskLimit::iops)
                .map(iops -> Setting.WORKERS_PER_READ * iops * readMs / 1e3)
                .orElse((double) Math.max(USUAL_CONCURRENCY, 2 * workers()));
        changes.addAll(workersFor(Math.min(useful, Math.max(asked(), changes.isEmpty() ? 0 : USUAL_CONCURRENCY))));
        return changes;
    }

    /** None if there are enough, or the method has none. */
    List<Step.Change> workersFor(double readsAtOnce) {
        int count = Setting.WORKER_COUNTS.stream()
                .filter(next -> next >= readsAtOnce)
                .findFirst()
                .orElse(Setting.MAX_WORKERS);
        Setting ready = Setting.readyWorkers(result.pgVersion());
        return result.workers().isEmpty() || Math.min(count, readsAtOnce) <= workers()
                ? List.of()
                : Stream.concat(ready.cap().stream(), Stream.of(ready))
                        .map(setting -> SettingAtFault.of(
                                setting.settingName(), result.settings().getOrDefault(setting.settingName(), "")))
                        .filter(now -> QueryTables.numberOf(now) < count)
                        .map(now -> new Step.Change(now, String.valueOf(count)))
                        .toList();
    }

    /** How many times more reads at once a query makes after these changes. */
    double speedupOf(QueryWaits query, List<Step.Change> changes) {
        double workersAfter = changes.stream()
                .filter(change -> Setting.named(change.now().name())
                        .filter(Setting::isWorkerCount)
                        .isPresent())
                .mapToDouble(change -> Double.parseDouble(change.value()))
                .max()
                .orElse(result.workers().isEmpty() ? USUAL_CONCURRENCY : workers());
        if (query.cause().equals(Optional.of(Cause.IO_WORKERS))) {
            return Math.min(workersAfter, asked()) / workers();
        }
        SettingAtFault low = query.reads().flatMap(Reads::setting).orElseThrow();
        // Without workers, the read that it waits for comes on top of those that it has asked for ahead.
        double now = low.name().equals(SHARED_BUFFERS)
                ? 1
                : Math.max(1, QueryTables.numberOf(low) + (result.workers().isEmpty() ? 1 : 0));
        return Math.min(workersAfter, USUAL_CONCURRENCY) / now;
    }

    /** The reads that a scan could have under way as the settings are. */
    double scanDepth() {
        double concurrency = SettingValues.number(
                        result.settings().getOrDefault(Setting.EFFECTIVE_IO_CONCURRENCY.settingName(), ""), "")
                .orElse(0);
        return result.workers().isEmpty() ? concurrency + 1 : Math.min(concurrency, workers());
    }

    private int workers() {
        return result.workers().map(WatchResult.Workers::count).orElse(0);
    }

    /** The reads that the workers have, in hand or queued, while they are busy. */
    double asked() {
        return result.workers()
                .filter(pool -> pool.busyShare() > 0)
                .map(pool -> pool.count() + pool.queueLength() / pool.busyShare())
                .orElse(0.0);
    }

    private static Step.Change forConcurrency(SettingAtFault low) {
        return new Step.Change(
                low,
                low.name().equals(SHARED_BUFFERS)
                        ? Units.exactSize(Math.max(
                                LEAST_SHARED_BYTES,
                                SHARED_BUFFERS_FACTOR
                                        * low.value().map(Units::parseBytes).orElse(0L)))
                        : String.valueOf(Math.max(USUAL_CONCURRENCY, 2 * (int) QueryTables.numberOf(low))));
    }
}

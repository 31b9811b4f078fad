package pgahead.watch;

import com.google.common.collect.EvictingQueue;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import pgahead.host.SystemFiles;
import pgahead.host.Volume;
import pgahead.postgres.client.Row;
import pgahead.postgres.datadir.ClusterFiles;
import pgahead.postgres.datadir.DataDirectory;
import pgahead.postgres.datadir.ServerProcess;
import pgahead.postgres.datadir.ServerProcesses;
import pgahead.postgres.live.LiveServer;
import pgahead.postgres.settings.SettingValues;
import pgahead.util.BadInputException;
import pgahead.watch.disk.Slice;
import pgahead.watch.memory.CacheSample;
import pgahead.watch.memory.ClusterCache;
import pgahead.watch.memory.Savings;

/** What can be seen of a server only on its own host, as its user or root: its devices, the kernel's cache, and a follower. */
final class ServerHost {
    private static final Duration LEAST_CACHE_PAUSE = Duration.ofMillis(250);

    /** Looking at the cache takes half a percent of a core. */
    private static final int PAUSE_OVER_COST = 200;

    private static final int COSTS_KEPT = 5;

    private static final String LOCATIONS =
            "SELECT oid, pg_catalog.pg_tablespace_location(oid) AS location FROM pg_catalog.pg_tablespace";

    private final Path data;
    private final Map<Long, String> deviceByTablespace = new HashMap<>();
    private final Map<String, Volume> volumes = new HashMap<>();
    private final Map<String, Volume.Counters> lastCounters = new HashMap<>();
    private final EvictingQueue<Long> costNanos = EvictingQueue.create(COSTS_KEPT);
    private final long startNanos = System.nanoTime();
    private long countedNanos = startNanos;
    private long nextCacheNanos = startNanos;
    private Optional<CacheSample> cache;

    private ServerHost(LiveServer server, ServerProcess process, Path data) throws IOException {
        this.data = data;
        for (Row row : server.refusals().anyRows("pg_tablespace_location", LOCATIONS)) {
            row.optional("location")
                    .filter(location -> location.startsWith("/"))
                    .map(location -> process.pathOutside(Path.of(location)))
                    .orElse(Optional.of(data.resolve("base")))
                    .map(directory -> Volume.nearest(directory, SystemFiles.REAL))
                    .filter(volume -> volume.counters().isPresent())
                    .ifPresent(volume -> {
                        deviceByTablespace.put(
                                row.whole("oid"), volume.deviceName().orElseThrow());
                        volumes.put(volume.deviceName().orElseThrow(), volume);
                    });
        }
        deviceGrowth();
        cache = SettingValues.isDirectForData(server.raw("debug_io_direct")) ? Optional.empty() : sampleOf(data);
    }

    static Optional<ServerHost> of(LiveServer server) throws IOException {
        Optional<ServerProcess> process = server.process();
        Optional<Path> data = process.flatMap(found -> found.pathOutside(Path.of(server.raw("data_directory"))));
        return data.isPresent()
                ? Optional.of(new ServerHost(server, process.orElseThrow(), data.get()))
                : Optional.empty();
    }

    /** A network file system has no device, and is left out. */
    Map<Long, String> deviceByTablespace() {
        return deviceByTablespace;
    }

    /** Since the last call. */
    Map<String, Slice> deviceGrowth() {
        Map<String, Volume.Counters> now = new HashMap<>();
        volumes.forEach((name, volume) -> volume.counters().ifPresent(counters -> now.put(name, counters)));
        long nowNanos = System.nanoTime();
        Map<String, Slice> growth = new HashMap<>();
        now.forEach((name, counters) -> growth.put(
                name,
                Slice.of((nowNanos - countedNanos) / 1e9, counters.minus(lastCounters.getOrDefault(name, counters)))));
        lastCounters.putAll(now);
        countedNanos = nowNanos;
        return growth;
    }

    void lookAtCacheIfDue() {
        long beganNanos = System.nanoTime();
        if (cache.isPresent() && beganNanos - nextCacheNanos >= 0) {

            try {
                cache.get().look();
            } catch (IOException hidden) {
                cache = Optional.empty();
            }
            costNanos.add(System.nanoTime() - beganNanos);
            // The quickest is the one that waited least for a processor.
            nextCacheNanos = beganNanos
                    + Math.max(
                            LEAST_CACHE_PAUSE.toNanos(),
                            costNanos.remainingCapacity() > 0 ? 0 : PAUSE_OVER_COST * Collections.min(costNanos));
        }
    }

    Savings savings() {
        return cache.map(sample -> sample.savings((System.nanoTime() - startNanos) / 1e9))
                .orElse(Savings.NOT_SEEN);
    }

    boolean runsFollower() throws IOException {
        return ServerProcesses.hasFollower("index", data, SystemFiles.REAL);
    }

    private static Optional<CacheSample> sampleOf(Path data) {
        try {
            return Optional.of(new CacheSample(new ClusterCache(ClusterFiles.of(DataDirectory.at(data)))));
        } catch (IOException | BadInputException hidden) {
            return Optional.empty();
        }
    }
}

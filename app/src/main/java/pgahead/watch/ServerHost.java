package pgahead.watch;

import com.google.common.collect.EvictingQueue;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import pgahead.host.SystemFiles;
import pgahead.host.Volume;
import pgahead.postgres.client.Row;
import pgahead.postgres.datadir.ClusterFiles;
import pgahead.postgres.datadir.DataDirectory;
import pgahead.postgres.datadir.RelationFile;
import pgahead.postgres.datadir.ServerProcess;
import pgahead.postgres.datadir.ServerProcesses;
import pgahead.postgres.live.LiveServer;
import pgahead.postgres.settings.SettingValues;
import pgahead.util.BadInputException;
import pgahead.watch.disk.Bursts;
import pgahead.watch.disk.Slice;
import pgahead.watch.memory.CacheCounts;
import pgahead.watch.memory.CacheSample;
import pgahead.watch.memory.ClusterCache;

/** What can be seen of a server only on its own host, as its user or root: its devices, the kernel's cache, and a follower. */
final class ServerHost {
    private static final Duration LEAST_CACHE_PAUSE = Duration.ofMillis(100);

    /** Looking at the cache takes half a percent of a core, and three times that while it turns over quickly. */
    private static final int PAUSE_OVER_COST = 200;

    private static final int QUICK_PAUSE_OVER_COST = 67;

    private static final Duration LISTING_PAUSE = Duration.ofMinutes(10);

    private static final int COSTS_KEPT = 5;
    private static final int FILES_PER_BURST = 8;

    private static final String LOCATIONS =
            "SELECT oid, pg_catalog.pg_tablespace_location(oid) AS location FROM pg_catalog.pg_tablespace";

    private final Path data;
    private final Map<Long, String> deviceByTablespace = new HashMap<>();
    private final Map<String, Volume> volumes = new HashMap<>();
    private final Map<String, Bursts> burstsByDevice = new HashMap<>();
    private final Map<String, Volume.Counters> lastCounters = new HashMap<>();
    private final EvictingQueue<Long> costNanos = EvictingQueue.create(COSTS_KEPT);
    private final long startNanos = System.nanoTime();
    private long countedNanos = startNanos;
    private long nextCacheNanos = startNanos;
    private Optional<CacheSample> cache;
    private Map<String, List<Path>> largestByDevice = Map.of();
    private long nextListingNanos = startNanos;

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
            boolean isQuick = false;
            try {
                isQuick = cache.get().look();
            } catch (IOException hidden) {
                cache = Optional.empty();
            }
            costNanos.add(System.nanoTime() - beganNanos);
            nextCacheNanos = beganNanos
                    + Math.max(
                            LEAST_CACHE_PAUSE.toNanos(),
                            (isQuick ? QUICK_PAUSE_OVER_COST : PAUSE_OVER_COST) * usualCostNanos());
        }
    }

    void addBurstsIfDue(Map<String, Slice> growth) {
        if (cache.isEmpty()) {
            return;
        }
        try {
            for (Map.Entry<String, Slice> device : growth.entrySet()) {
                burstsByDevice
                        .computeIfAbsent(device.getKey(), name -> new Bursts(Objects.requireNonNull(volumes.get(name))))
                        .addIfDue(device.getValue(), () -> largestFilesOn(device.getKey()));
            }
        } catch (IOException | BadInputException hidden) {
            cache = Optional.empty();
        }
    }

    Map<String, Double> burstIopsByDevice() {
        Map<String, Double> iops = new HashMap<>();
        burstsByDevice.forEach((name, bursts) -> bursts.requestsPerS().ifPresent(rate -> iops.put(name, rate)));
        return iops;
    }

    /** Since the last call. Empty if the cache is out of sight. */
    Optional<CacheCounts> cacheGrowth() {
        return cache.map(CacheSample::growth);
    }

    boolean runsFollower() throws IOException {
        return ServerProcesses.hasFollower("index", data, SystemFiles.REAL);
    }

    /** The median, since a single look may have waited for a processor. Zero until there have been enough. */
    private long usualCostNanos() {
        return costNanos.remainingCapacity() > 0
                ? 0
                : costNanos.stream().sorted().toList().get(COSTS_KEPT / 2);
    }

    private List<Path> largestFilesOn(String device) throws IOException {
        if (System.nanoTime() - nextListingNanos >= 0) {
            nextListingNanos = System.nanoTime() + LISTING_PAUSE.toNanos();
            ClusterFiles cluster = ClusterFiles.of(DataDirectory.at(data));
            largestByDevice = new ClusterCache(cluster)
                    .blockCounts().entrySet().stream()
                            .sorted(Map.Entry.<RelationFile, Integer>comparingByValue()
                                    .reversed())
                            .map(Map.Entry::getKey)
                            .collect(Collectors.groupingBy(
                                    file -> deviceByTablespace.getOrDefault(file.tablespace(), ""),
                                    Collectors.collectingAndThen(
                                            Collectors.toList(),
                                            files -> files.stream()
                                                    .limit(FILES_PER_BURST)
                                                    .map(cluster::pathOf)
                                                    .toList())));
        }
        return largestByDevice.getOrDefault(device, List.of());
    }

    private Optional<CacheSample> sampleOf(Path data) {
        try {
            return Optional.of(new CacheSample(
                    new ClusterCache(ClusterFiles.of(DataDirectory.at(data))),
                    volumes.values().stream()
                            .anyMatch(volume -> volume.readAheadKb().orElse(0) > 0)));
        } catch (IOException | BadInputException hidden) {
            return Optional.empty();
        }
    }
}

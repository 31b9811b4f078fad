package pgahead.benchmarks;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import pgahead.host.SystemFiles;
import pgahead.host.Volume;
import pgahead.postgres.client.Session;
import pgahead.postgres.scratch.ScratchCluster;

/** A database on a server of its own. */
final class Application {
    final ScratchCluster cluster;

    private final String configuration;
    private final Volume volume;

    Application(ScratchCluster cluster, int version, String schema, List<String> settings) throws IOException {
        this.cluster = cluster;

        volume = Volume.holding(cluster.dataDirectory().toRealPath(), SystemFiles.REAL);
        configuration =
                "fsync = off\nautovacuum = off\njit = off\nmax_connections = 220\nmax_wal_senders = 0\nwal_level = minimal\n"
                        + "max_wal_size = 128MB\nrandom_page_cost = 1.1\n"
                        + (version == 18
                                ? "io_workers = 16\n"
                                : version > 18 ? "io_min_workers = 16\nio_max_workers = 16\n" : "")
                        + String.join("\n", settings) + "\n";
        cluster.start(configuration);
        try (Session session = cluster.connect()) {
            for (String statement : schema.strip().split(";\\s*(\\n|$)", 0)) {
                session.execute(statement);
            }
        }
        restartCold();
    }

    void restartCold() throws IOException {
        cluster.stop();
        evict();
        cluster.start(configuration);
    }

    /** The catalog stays in the page cache, as it does on any server that is in use. */
    void evict() throws IOException {
        Evictor.evictAll(data(), path -> path.toString().matches(".*/\\d{5,}[^/]*"));
    }

    Path data() {
        return cluster.dataDirectory().resolve("base");
    }

    Volume.Counters device() {
        return volume.counters().orElseThrow();
    }
}

package pgahead.postgres.testbed;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import pgahead.postgres.datadir.ClusterFiles;
import pgahead.postgres.scratch.CopiedCluster;
import pgahead.postgres.settings.Setting;
import pgahead.postgres.settings.Settings;
import pgahead.postgres.workload.Call;
import pgahead.postgres.workload.Query;

/** A stopped copy that the user has handed over. Cold means restarted, with its tables and indexes evicted and that verified. */
public final class CopyTestbed extends UserTestbed {
    private final CopiedCluster cluster;
    private final List<Path> files = new ArrayList<>();
    private final Map<Query, Integer> rounds = new HashMap<>();
    private boolean verified = true;

    /** The cluster is running. */
    public CopyTestbed(CopiedCluster cluster, GuardedSession session, Prefetching prefetching, Duration timeout)
            throws IOException {
        super(session, Optional.of(prefetching), timeout);
        this.cluster = cluster;
        ClusterFiles all = ClusterFiles.of(cluster.data());
        all.forEach(file -> {
            if (!file.looksLikeCatalog()) {
                files.add(all.pathOf(file));
            }
        });
        RelationFiles.sync(files);
    }

    /** False once a run that was meant to be cold may not have been. */
    public boolean isVerified() {
        return verified;
    }

    @Override
    public boolean hasColdRuns() {
        return true;
    }

    @Override
    public boolean madeUpValuesFor(Query query) {
        return false;
    }

    @Override
    public Optional<String> refusal(Settings settings) throws IOException {
        try {
            restart(settings);
            return Optional.empty();
        } catch (InterruptedIOException removed) {
            throw removed;
        } catch (IOException refused) {
            restart(settings.only(_ -> false));
            return Optional.of(String.valueOf(refused.getMessage()));
        }
    }

    @Override
    public void beginRound(Query query) {
        rounds.merge(query, 1, Integer::sum);
    }

    /** Within a round, every candidate has the same values. */
    @Override
    Timing turn(Query query, Settings settings, Duration limit) throws IOException {
        List<Call> calls = query.calls();
        Call call = calls.get((rounds.getOrDefault(query, 1) - 1) % calls.size());
        restart(settings);
        // So that no run pays for a new backend's first look at the catalogs.
        session.plan(query, call, settings.only(Setting::isPerSession));
        verified &= RelationFiles.evict(files);
        return withRepeat(run(query, call, settings, limit, true), query, call, settings, limit);
    }

    private void restart(Settings settings) throws IOException {
        session.close();
        cluster.start(settings.only(setting -> !setting.isPerSession()).byName());
    }
}

package pgahead.index.rehearsal;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import pgahead.pagecache.Loader;
import pgahead.pagecache.Tally;
import pgahead.postgres.datadir.ClusterFiles;
import pgahead.prefetch.Forecast;
import pgahead.prefetch.Predictor;
import pgahead.prefetch.PrefetchService;
import pgahead.prefetch.budget.Budgets;
import pgahead.prefetch.budget.Priority;
import pgahead.util.LoadLimit;

/** Has the code that reads compiled too, by loading the control file again and again. It is one block, and cached, so the disk is not asked. */
public final class LoadingRehearsal implements Predictor, Forecast {
    private static final int READS = 400;
    private static final long MOST_NANOS = 300_000_000;

    private final Path controlFile;
    private final Tally tally = new Tally(_ -> {});
    private int named;
    private int arrived;

    private LoadingRehearsal(Path controlFile) {
        this.controlFile = controlFile;
    }

    public static void play(ClusterFiles cluster) {
        LoadingRehearsal rehearsal =
                new LoadingRehearsal(cluster.dataDirectory().resolve("global/pg_control"));
        // With budgets of its own, since these reads say nothing of the disk. A disk that others fill is not waited
        // for.
        try (PrefetchService service = PrefetchService.on(rehearsal, new Budgets(LoadLimit.UNLIMITED), _ -> {})) {
            long endNanos = System.nanoTime() + MOST_NANOS;
            service.runUntil(() -> rehearsal.arrived >= READS || System.nanoTime() - endNanos > 0);
        } catch (IOException failure) {
            // Whatever is wrong will be reported by the real reads, and a rehearsal is not needed for them.
        }
    }

    @Override
    public long observe() {
        return 0;
    }

    @Override
    public List<Forecast> forecasts() {
        return List.of(this);
    }

    @Override
    public void startOver() {}

    @Override
    public State state() {
        return named == arrived && named < READS ? State.NEEDED : State.COVERED;
    }

    @Override
    public Priority priority() {
        return Priority.AWAITED;
    }

    @Override
    public long leadBlocks() {
        return 0;
    }

    @Override
    public Path nextFile() {
        return controlFile;
    }

    @Override
    public Optional<Loader.Run> next(Loader.CacheView cache, int mostBlocks) throws IOException {
        named++;
        // Asking opens the file, if it is still there.
        if (!cache.lacks(controlFile, 0) && !Files.isRegularFile(controlFile, LinkOption.NOFOLLOW_LINKS)) {
            arrived = READS;
            return Optional.empty();
        }
        return Optional.of(new Loader.Run(controlFile, 0, 1));
    }

    @Override
    public Tally tally() {
        return tally;
    }

    @Override
    public void arrived(Loader.Run run) {
        arrived++;
    }
}

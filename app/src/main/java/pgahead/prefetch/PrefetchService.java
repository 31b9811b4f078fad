package pgahead.prefetch;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import pgahead.pagecache.Loader;
import pgahead.pagecache.StreamLoader;
import pgahead.prefetch.budget.Budgets;
import pgahead.prefetch.budget.DiskBudget;
import pgahead.prefetch.budget.Priority;
import pgahead.stream.engine.Clock;
import pgahead.util.FollowerLog;
import pgahead.util.InputFiles;

/** Issues the reads that predictors foresee: the soonest needed first, as far as each disk's budget allows. For one thread. */
public final class PrefetchService implements AutoCloseable {
    private record Issued(Forecast forecast, Loader.Run run, DiskBudget.Grant grant) {}

    /** A slice has the disk to itself, so this is how long a newcomer can go unnoticed. Each costs a moment of an idle disk. */
    private static final double SLICE_NANOS = 100e6;

    private static final int FIRST_SLICE_BLOCKS = 1024;
    private static final int LEAST_SLICE_BLOCKS = 256;

    /** Small files share a slice, so that their reads overlap. */
    private static final int FILES_PER_SLICE = 32;

    /** A forecast may go through any number of cached pages without naming a read, and the predictors must get to look meanwhile. */
    private static final int MOST_ASKED_IN_A_TURN = 256;

    private static final long RETRY_NANOS = 500_000_000;

    private final List<Predictor> predictors;
    private final Loader loader;
    private final Budgets budgets;
    private final Clock clock;
    private final Deque<Issued> underWay = new ArrayDeque<>();
    private int sliceBlocks = FIRST_SLICE_BLOCKS;

    /** Takes over the loader. */
    public PrefetchService(List<Predictor> predictors, Loader loader, Budgets budgets, Clock clock) {
        this.predictors = predictors;
        this.loader = loader;
        this.budgets = budgets;
        this.clock = clock;
    }

    /** Until the thread is interrupted. Nothing that goes wrong here can harm the server, so it reports and tries again. */
    public static void follow(Predictor predictor, Budgets budgets, FollowerLog log) throws IOException {
        while (!Thread.currentThread().isInterrupted()) {
            try (PrefetchService service = on(predictor, budgets, log::once)) {
                service.runUntil(Thread.currentThread()::isInterrupted);
            } catch (IOException failure) {
                if (!Thread.currentThread().isInterrupted()) {
                    log.once(InputFiles.describe(failure) + "; trying again");
                    LockSupport.parkNanos(RETRY_NANOS);
                }
            }
        }
    }

    /** One that reads real files. */
    public static PrefetchService on(Predictor predictor, Budgets budgets, Consumer<String> notes) throws IOException {
        return new PrefetchService(List.of(predictor), new StreamLoader(notes), budgets, Clock.SYSTEM);
    }

    public void runUntil(BooleanSupplier stopped) throws IOException {
        while (!stopped.getAsBoolean()) {
            LockSupport.parkNanos(turn());
        }
    }

    /** Looks, issues what it may, and waits for at most one read. Returns how long to pause. */
    public long turn() throws IOException {
        long pauseNanos = Long.MAX_VALUE;
        for (Predictor predictor : predictors) {
            pauseNanos = Math.min(pauseNanos, predictor.observe());
        }
        budgets.tick();
        pauseNanos = Math.min(pauseNanos, issue());
        loader.closeOldFiles();
        Issued oldest = underWay.peek();
        if (oldest == null) {
            return pauseNanos;
        }
        oldest.grant().end(loader.awaitOldest(oldest.forecast().tally()));
        underWay.remove();
        oldest.forecast().arrived(oldest.run());
        return 0;
    }

    @Override
    public void close() throws IOException {
        try (loader) {
            underWay.forEach(issued -> issued.grant().abandon());
            for (Predictor predictor : predictors) {
                predictor.startOver();
            }
        }
    }

    /** Returns when to try again. */
    private long issue() throws IOException {
        long retryNanos = Long.MAX_VALUE;
        int asked = 0;
        List<Forecast> waiting = new ArrayList<>();
        predictors.forEach(predictor -> waiting.addAll(predictor.forecasts()));
        for (Forecast next = neediestOf(waiting);
                next != null && underWay.size() < loader.mostReads();
                next = neediestOf(waiting)) {
            if (++asked > MOST_ASKED_IN_A_TURN) {
                return 0;
            }
            DiskBudget disk = budgets.of(next.nextFile());
            if (next instanceof Batch batch && batch.isWorthPlanning() && disk.seemsFree(batch.priority())) {
                if (underWay.isEmpty()) {
                    loadSlice(batch, disk);
                }
                return 0;
            }
            if (disk.room(next.priority()) == 0) {
                retryNanos = Math.min(retryNanos, disk.retryNanos());
                waiting.remove(next);
            } else {
                // What it finds cached can end a forecast, which its predictor should hear of at once.
                retryNanos = next instanceof Batch ? 0 : retryNanos;
                start(next, disk);
            }
        }
        return retryNanos;
    }

    private static @Nullable Forecast neediestOf(List<Forecast> forecasts) {
        Forecast neediest = null;
        for (Forecast next : forecasts) {
            if (next.state() == Forecast.State.NEEDED
                    && (neediest == null
                            || (next.priority() == neediest.priority()
                                    ? next.leadBlocks() < neediest.leadBlocks()
                                    : next.priority() == Priority.AWAITED))) {
                neediest = next;
            }
        }
        return neediest;
    }

    private void start(Forecast forecast, DiskBudget disk) throws IOException {
        Loader.Run run = forecast.next(loader.cache(), disk.longestReadBlocks()).orElse(null);
        if (run != null) {
            int requests = loader.add(run);
            underWay.add(new Issued(
                    forecast, run, budgets.of(run.file()).start(forecast.priority(), 1, requests, run.blocks())));
        }
    }

    private void loadSlice(Batch batch, DiskBudget disk) throws IOException {
        long startNanos = clock.nanos();
        long blocksBefore = batch.blocksLeft();
        disk.takeWhole(
                batch.priority(),
                () -> loader.loadAll(
                        batch.slice(sliceBlocks, Math.min(FILES_PER_SLICE, loader.mostReads())), batch.tally()));
        if (blocksBefore - batch.blocksLeft() >= LEAST_SLICE_BLOCKS) {
            double fitting = (double) (blocksBefore - batch.blocksLeft())
                    * SLICE_NANOS
                    / (double) Math.max(1, clock.nanos() - startNanos);
            sliceBlocks = Math.clamp((long) fitting, LEAST_SLICE_BLOCKS, Math.min(4 * sliceBlocks, 1 << 20));
        }
    }
}

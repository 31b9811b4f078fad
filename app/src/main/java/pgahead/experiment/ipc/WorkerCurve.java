package pgahead.experiment.ipc;

import static pgahead.util.Units.significant;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import pgahead.measure.BusyWork;
import pgahead.measure.Samples;
import pgahead.measure.ScratchFile;
import pgahead.measure.Shuffle;
import pgahead.postgres.readahead.Rules;
import pgahead.postgres.readahead.ScanSettings;
import pgahead.stream.BlockFile;
import pgahead.stream.BlockSource;
import pgahead.stream.ReadMethod;
import pgahead.stream.ReadStream;
import pgahead.stream.reader.ReaderBuilder;
import pgahead.stream.reader.StreamReader;

/** What workers cost or save on cached blocks, by how far the stream looks ahead. Distance 0 is the inline read. */
final class WorkerCurve implements AutoCloseable {
    static final List<Integer> DISTANCES = List.of(0, 1, 2, 4, 8, 16, 32, 64);

    private static final int BLOCKS_PER_CLOCK_CHECK = 64;

    private record Series(int distance, Samples usPerBlock, Samples queueWaitUs, Samples busyShare) {}

    private final ScratchFile scratch;
    private final long workNanos;
    private final StreamReader reader;
    private final List<Series> series = new ArrayList<>();

    WorkerCurve(ScratchFile scratch, int workers, long workNanos) throws IOException {
        this.scratch = scratch;
        this.workNanos = workNanos;
        reader = new ReaderBuilder().method(ReadMethod.WORKER).workers(workers).build();
        forget();
    }

    /** Drops the samples so far. */
    void forget() {
        series.clear();
        DISTANCES.forEach(distance -> series.add(new Series(distance, new Samples(), new Samples(), new Samples())));
    }

    void measureRound(long sliceNanos) throws IOException {
        if (scratch.residentShare(0, scratch.blocks()) < 1) {
            scratch.load(BlockSource.range(0, scratch.blocks()));
        }
        for (Series point : series) {
            Shuffle blocks = new Shuffle(scratch.blocks(), point.distance());
            // The old bitmap ramp is just a fixed distance of one-block reads.
            ScanSettings settings = new ScanSettings(point.distance(), 1, Integer.MAX_VALUE, false, point.distance());
            try (BlockFile file = reader.adopt(scratch.open(false));
                    ReadStream stream = reader.stream(
                            file, request -> request.block(blocks.next()) != null, Rules.PG16.newPolicy(settings))) {
                long startNanos = System.nanoTime();
                while (System.nanoTime() - startNanos < sliceNanos) {
                    for (int block = 0; block < BLOCKS_PER_CLOCK_CHECK; block++) {
                        stream.next();
                        BusyWork.spin(workNanos);
                    }
                }
                point.usPerBlock()
                        .add((System.nanoTime() - startNanos)
                                / 1e3
                                / stream.statistics().blocks());
                point.queueWaitUs().add(stream.statistics().meanQueueWait().toNanos() / 1e3);
                point.busyShare().add(stream.statistics().workerBusyShare());
            }
        }
    }

    double inlineUsPerBlock() {
        return series.getFirst().usPerBlock().median();
    }

    List<DistancePoint> points() {
        return series.stream()
                .skip(1)
                .map(point -> new DistancePoint(
                        point.distance(),
                        significant(point.usPerBlock().median()),
                        significant(point.usPerBlock().spread()),
                        significant(point.usPerBlock().median() / inlineUsPerBlock()),
                        significant(point.queueWaitUs().median()),
                        significant(point.busyShare().median())))
                .toList();
    }

    @Override
    public void close() {
        reader.close();
    }
}

package pgahead.experiment.sweep;

import java.io.IOException;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import pgahead.linux.ErrnoException;
import pgahead.linux.IoUringRefusal;
import pgahead.measure.BusyWork;
import pgahead.measure.ScratchFile;
import pgahead.postgres.readahead.ScanSettings;
import pgahead.stream.BlockFile;
import pgahead.stream.BlockSource;
import pgahead.stream.ReadStream;
import pgahead.stream.engine.IoMethod;
import pgahead.stream.engine.Policy;
import pgahead.stream.method.FadviseMethod;
import pgahead.stream.method.PrefetchThreadsMethod;
import pgahead.stream.method.RingFadviseMethod;
import pgahead.stream.policy.AdaptivePolicy;
import pgahead.stream.policy.FixedPolicy;
import pgahead.stream.reader.ReaderBuilder;
import pgahead.stream.reader.StreamReader;

/** Times one setup on one workload. Each run has a new reader, so the adaptive policy starts knowing nothing. */
public record Runner(ScratchFile scratch, CacheState cache, boolean direct, long workNanosPerBlock) {
    private static final int BLOCKS_PER_STOP_CHECK = 16;

    public Run run(Workload workload, Setup setup, BooleanSupplier stop) throws IOException {
        cache.prepare(workload);
        BlockSource source = workload.newSource();
        StringBuilder ringRefusal = new StringBuilder();
        try (StreamReader reader = configure(setup).build();
                BlockFile file = reader.open(scratch.path(), scratch.name())) {
            Policy policy = policy(setup, reader, source);
            boolean finished = true;
            double millis;
            ReadStream stream = reader.stream(file, source, policy, depth -> method(setup, reader, depth, ringRefusal));
            try (stream) {
                long startNanos = System.nanoTime();
                for (int count = 1; finished && stream.next(); count++) {
                    BusyWork.spin(workNanosPerBlock);
                    finished = count % BLOCKS_PER_STOP_CHECK != 0 || !stop.getAsBoolean();
                }
                millis = (System.nanoTime() - startNanos) / 1e6;
            }
            return new Run(
                    millis,
                    finished,
                    cache.verify(workload),
                    stream.statistics(),
                    policy instanceof AdaptivePolicy adaptive ? Optional.of(adaptive.merging()) : Optional.empty(),
                    ringRefusal.isEmpty() ? reader.fallbackReason() : Optional.of(ringRefusal.toString()));
        }
    }

    private ReaderBuilder configure(Setup setup) {
        ReaderBuilder builder = new ReaderBuilder().method(setup.method()).direct(direct);
        if (setup.workers() > 0) {
            builder.workers(setup.workers());
        }
        // For PostgreSQL's rules too, which need the same memory and the kernel's read-ahead.
        return setup.policy() == PolicyKind.ADAPTIVE
                ? builder
                : builder.fixed(setup.depth(), setup.combine(), setup.gap());
    }

    private static Policy policy(Setup setup, StreamReader reader, BlockSource source) {
        if (setup.variant().usesBatches()) {
            return new BatchedFadvise(new FixedPolicy(setup.depth(), setup.combine(), setup.gap()), setup.batch());
        }
        // The pin share is lifted, so that the depth asked for is the only limit.
        ScanSettings settings =
                new ScanSettings(setup.depth(), setup.combine(), Integer.MAX_VALUE, false, ScanSettings.ROWS_PER_BLOCK);
        return setup.policy().rules().map(rules -> rules.newPolicy(settings)).orElseGet(() -> reader.newPolicy(source));
    }

    private static IoMethod method(Setup setup, StreamReader reader, int depth, StringBuilder ringRefusal)
            throws IOException {
        if (setup.variant().usesThreads()) {
            return new PrefetchThreadsMethod(setup.workers(), setup.variant() == Variant.PREAD_THREADS);
        }
        if (setup.variant() != Variant.RING) {
            return reader.openMethod(depth);
        }
        try {
            return new RingFadviseMethod(depth);
        } catch (ErrnoException refused) {
            ringRefusal.append(IoUringRefusal.explain(refused));
            return new FadviseMethod();
        }
    }
}

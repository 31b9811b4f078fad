package pgahead.tune.profile;

import java.util.Locale;

/**
 * A kind of table scan under some settings.
 *
 * @param workers 0 unless the method is {@link Method#WORKER}
 */
public record Scan(Pattern pattern, Method method, int workers, int ioConcurrency, int combineBlocks) {
    public static final int DEFAULT_WORKERS = 3;
    public static final int MAX_WORKERS = 32;

    public enum Pattern {
        /** A cold bitmap scan of a random 5% of the blocks. */
        SPARSE(0.05),
        /** A cold bitmap scan of a random 50%. */
        DENSE(0.5),
        /** A cold sequential scan. */
        FULL(1),
        /** As sparse, with every block in the page cache. */
        WARM(0.05);

        private final double density;

        Pattern(double density) {
            this.density = density;
        }

        public double density() {
            return density;
        }

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    /** The values of {@code io_method}. Versions before 18 always behave as {@link #SYNC}. */
    public enum Method {
        SYNC,
        WORKER,
        IO_URING;

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    public Scan {
        Checks.range("workers", workers, method == Method.WORKER ? 1 : 0, method == Method.WORKER ? MAX_WORKERS : 0);
        Checks.range("io_concurrency", ioConcurrency, 0, 1000);
        Checks.range("combine_blocks", combineBlocks, 1, 128);
    }
}

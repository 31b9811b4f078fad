package pgahead.tune.profile;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.Locale;
import pgahead.postgres.settings.Setting;
import pgahead.util.Checks;

/**
 * A kind of table scan under some settings.
 *
 * @param workers 0 unless the method is {@link Method#WORKER}
 */
public record Scan(
        @JsonProperty("pattern") Pattern pattern,
        @JsonProperty("method") Method method,
        @JsonProperty("workers") int workers,
        @JsonProperty("io_concurrency") int ioConcurrency,
        @JsonProperty("combine_blocks") int combineBlocks) {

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
        Checks.range(
                "workers", workers, method == Method.WORKER ? 1 : 0, method == Method.WORKER ? Setting.MAX_WORKERS : 0);
        Checks.range("io_concurrency", ioConcurrency, 0, 1000);
        Checks.range("combine_blocks", combineBlocks, 1, 128);
    }
}

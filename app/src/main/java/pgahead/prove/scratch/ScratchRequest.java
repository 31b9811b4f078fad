package pgahead.prove.scratch;

import java.nio.file.Path;
import java.util.Locale;
import java.util.Optional;
import pgahead.postgres.scratch.Installation;

/** {@code tableBytes} is of the larger built-in table; if it is empty, that gets as much as fits in the time. */
public record ScratchRequest(
        Path directory,
        Installation installation,
        boolean versionAssumed,
        Workload workload,
        Optional<Long> tableBytes,
        double scale,
        int clients,
        Optional<Double> cacheHit) {

    public enum Workload {
        MIXED,
        LAYOUTS,
        TPCH;

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT);
        }
    }
}

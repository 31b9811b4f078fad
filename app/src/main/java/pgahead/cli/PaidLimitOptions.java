package pgahead.cli;

import java.util.Optional;
import org.jspecify.annotations.Nullable;
import pgahead.watch.disk.DiskLimit;
import picocli.CommandLine.Option;

/** The limits of the volume that the user pays for. */
final class PaidLimitOptions {
    @Option(
            names = "--disk-iops",
            paramLabel = "N",
            converter = Values.Iops.class,
            description = "The IOPS that the volume is allowed, to tell whether it is at that limit.")
    private @Nullable Long iops;

    @Option(
            names = "--disk-throughput",
            paramLabel = "SIZE",
            converter = Values.Throughput.class,
            description = "The same for its bytes a second, such as 125MB.")
    private @Nullable Long bytesPerSecond;

    Optional<DiskLimit> limit() {
        return Optional.of(new DiskLimit(
                        Optional.ofNullable(iops).map(Long::doubleValue),
                        Optional.ofNullable(bytesPerSecond).map(bytes -> bytes / 1e6),
                        DiskLimit.Source.GIVEN))
                .filter(_ -> iops != null || bytesPerSecond != null);
    }
}

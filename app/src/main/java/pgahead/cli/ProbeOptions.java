package pgahead.cli;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import pgahead.tune.Tune;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** How much measuring a disk may cost. */
final class ProbeOptions {
    static final List<String> NAMES = List.of("--time", "--size", "--max-iops", "--max-throughput");

    @Option(
            names = "--time",
            paramLabel = "TIME",
            converter = Values.RunTime.class,
            description = "How long to measure each disk (default: 30s).")
    private Duration time = Duration.ofSeconds(30);

    @Option(
            names = "--size",
            paramLabel = "SIZE",
            converter = Values.FileSize.class,
            description = "The scratch file's size (default: 1GB, or less on a slow or nearly full disk).")
    private @Nullable Long sizeBytes;

    @Mixin
    private RateOptions rate = new RateOptions();

    Tune.Measuring measuring(Optional<Path> directory, boolean readOnly, boolean sqlOnly, Optional<String> table) {
        return new Tune.Measuring(time, Values.given(sizeBytes), rate.limit(), directory, readOnly, sqlOnly, table);
    }
}

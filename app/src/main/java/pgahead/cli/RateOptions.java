package pgahead.cli;

import pgahead.util.LoadLimit;
import picocli.CommandLine.Option;

/** Caps the load on a disk. */
final class RateOptions {
    @Option(
            names = "--max-iops",
            paramLabel = "N",
            converter = Values.Iops.class,
            description = "Cap the requests a second.")
    private long maxIops = LoadLimit.NONE;

    @Option(
            names = "--max-throughput",
            paramLabel = "SIZE",
            converter = Values.Throughput.class,
            description = "Cap the bytes a second, such as 50MB.")
    private long maxBytesPerSecond = LoadLimit.NONE;

    LoadLimit limit() {
        return new LoadLimit(maxIops, maxBytesPerSecond);
    }
}

package pgahead.benchmarks;

import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ScopeType;

/** The entry point of benchmarks/run. */
@Command(
        name = "benchmarks/run",
        description =
                "Runs a benchmark on the disk under DIR. Run nothing else meanwhile. \"all DIR\" runs every one, for hours.",
        subcommands = {
            TuneAgainstFio.class,
            AdviceAgainstGrid.class,
            ProofVerdicts.class,
            ColdProofs.class,
            BestPlans.class,
            AdviceOnWorkloads.class,
            SqlAgainstLocal.class,
            WatchComparisons.class,
            WatchForecasts.class,
            RingAgainstFio.class,
            AdaptiveAgainstFixed.class,
            AdaptiveAgainstPostgres.class,
            AdaptiveAgainstPeers.class,
            CachedReads.class,
            Scaling.class,
            Warming.class,
            IndexScans.class,
            Applications.class,
            Vectors.class,
            Recovery.class,
            Yielding.class,
            DecodingAgainstWaldump.class
        },
        mixinStandardHelpOptions = true,
        scope = ScopeType.INHERIT)
public final class Benchmarks {
    private Benchmarks() {}

    public static void main(String[] arguments) {
        System.exit(new CommandLine(new Benchmarks())
                .setCaseInsensitiveEnumValuesAllowed(true)
                .execute(arguments));
    }
}

package pgahead.prove.scratch;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import pgahead.host.Host;
import pgahead.measure.FreeSpace;
import pgahead.postgres.datadir.AutoConf;
import pgahead.postgres.datadir.ServerProcesses;
import pgahead.postgres.scratch.ScratchCluster;
import pgahead.postgres.settings.ContextSetting;
import pgahead.postgres.testbed.ScratchTestbed;
import pgahead.postgres.workload.ModelSuite;
import pgahead.postgres.workload.QuerySet;
import pgahead.postgres.workload.Suite;
import pgahead.postgres.workload.TpchSuite;
import pgahead.prove.trial.LeastTime;
import pgahead.prove.trial.ProofOptions;
import pgahead.prove.trial.Starting;
import pgahead.tune.Tune;
import pgahead.tune.TuneResult;
import pgahead.tune.advice.ServerFacts;
import pgahead.tune.profile.StorageProfile;
import pgahead.util.Progress;
import pgahead.util.Units;
import pgahead.util.UntrustedException;

/** Before a proof on a scratch cluster: measures the disk, and loads tables of a size that fits the time. */
public final class ScratchSetup {

    /** The time is what is left for the proof, and the run time is for each statement. */
    public record Prepared(
            Starting starting,
            QuerySet queries,
            ScratchTestbed testbed,
            Duration time,
            Duration runTime,
            List<String> warnings) {}

    private static final double PROBING_SHARE = 0.15;
    private static final Duration LEAST_PROBING = Duration.ofSeconds(5);
    private static final Duration MOST_PROBING = Duration.ofSeconds(30);
    private static final int RUN_LIMITS_IN_TIME = 40;
    private static final Duration LEAST_RUN_TIME = Duration.ofSeconds(5);

    private final ScratchRequest request;
    private final ProofOptions options;
    private final Host host;
    private final Progress progress;
    private final long startNanos = System.nanoTime();
    private Duration budget;

    public ScratchSetup(ScratchRequest request, ProofOptions options, Host host, Progress progress) {
        this.options = options;
        this.request = request;
        this.host = host;
        this.progress = progress;
        budget = options.time();
    }

    /** Whatever can be refused is refused here, before any time has gone on measuring. */
    public ScratchCluster createCluster() throws IOException {

        Optional<String> memory = host.volume().memoryKind();
        if (memory.isPresent()) {
            throw new UntrustedException("this is " + memory.get()
                    + ", which is memory and not a disk; name a directory on the disk that holds the data");
        }
        Suite smallest = suite(request.tableBytes().orElse(ModelSuite.LEAST_FITTED_BYTES));
        FreeSpace.in(host.directory()).require(smallest.neededBytes() + ScratchTestbed.CLUSTER_BYTES);
        budget = LeastTime.orLonger(
                options.time(),
                LeastTime.CLUSTER
                        .plus(options.saved().isPresent() ? Duration.ZERO : probingTime())
                        .plus(LeastTime.loading(smallest))
                        .plus(LeastTime.freshRuns(smallest)),
                progress);
        progress.update("creating the scratch cluster", 0);
        return ScratchCluster.create(request.installation(), host.directory());
    }

    public Prepared prepare(ScratchCluster cluster) throws IOException {
        List<String> warnings = new ArrayList<>(ServerProcesses.warningsForFullLoad(host, progress));
        TuneResult tuned = options.saved().isPresent()
                ? Tune.adviseAgain(
                        options.saved().get(), Optional.of(cluster.majorVersion()), request.cacheHit(), false)
                : probe(warnings);
        StorageProfile storage = tuned.storage();
        ServerFacts server = tuned.facts();
        warnings.addAll(tuned.cautions());
        warnings.addAll(tuned.notes());
        for (ContextSetting cost : ContextSetting.PLANNER_COSTS) {
            AutoConf.in(cluster.dataDirectory()).set(cost.settingName(), Optional.of(Units.plain(server.number(cost))));
        }

        Duration forQueries = timeLeft()
                .dividedBy(request.workload() == ScratchRequest.Workload.LAYOUTS ? 2 : 1)
                .multipliedBy(8)
                .dividedBy(7L + Math.min(request.clients(), 16));
        Suite suite = suite(request.tableBytes()
                .orElse(ModelSuite.bytesFitting(
                        forQueries,
                        storage.sequentialReadUs(),
                        storage.randomReadUs(),
                        storage.peakIops(),
                        FreeSpace.in(host.directory()).roomBytes())));
        ScratchTestbed testbed = ScratchTestbed.load(
                cluster,
                suite,
                share -> progress.updateWithinLimit("loading, " + Units.percent(share) + " done", shareUsed()));
        budget = LeastTime.afterSetUp(budget, elapsed(), LeastTime.freshRuns(suite), progress);

        Duration runTime = options.statementTime()
                .orElse(Collections.max(List.of(LEAST_RUN_TIME, budget.dividedBy(RUN_LIMITS_IN_TIME))));
        return new Prepared(
                new Starting(server, Optional.of(storage), tuned.advice()),
                suite.queries(),
                testbed,
                timeLeft(),
                runTime,
                warnings);
    }

    public double shareUsed() {
        return Math.min(1, (double) elapsed().toNanos() / budget.toNanos());
    }

    private TuneResult probe(List<String> warnings) throws IOException {
        Tune.Target target =
                new Tune.NoServer(Optional.of(request.installation().majorVersion()));
        TuneResult tuned = Tune.run(
                new Tune.Request(
                        target,
                        Optional.empty(),
                        Tune.Measuring.in(host.directory(), probingTime()),
                        request.cacheHit(),
                        false),
                progress.within(this::shareUsed));
        if (!tuned.storage().trusted()) {
            throw new UntrustedException(String.join(" ", tuned.warnings()));
        }
        warnings.addAll(tuned.warnings());
        return tuned;
    }

    private Suite suite(long tableBytes) {
        return request.workload() == ScratchRequest.Workload.TPCH
                ? new TpchSuite(request.scale(), request.clients())
                : new ModelSuite(tableBytes, request.workload() == ScratchRequest.Workload.LAYOUTS, request.clients());
    }

    private Duration probingTime() {
        return Duration.ofSeconds(Math.clamp(
                (long) (PROBING_SHARE * options.time().toSeconds()),
                LEAST_PROBING.toSeconds(),
                MOST_PROBING.toSeconds()));
    }

    private Duration elapsed() {
        return Duration.ofNanos(System.nanoTime() - startNanos);
    }

    private Duration timeLeft() {
        return Collections.max(List.of(Duration.ofSeconds(1), budget.minus(elapsed())));
    }
}

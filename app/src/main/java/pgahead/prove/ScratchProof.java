package pgahead.prove;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalLong;
import pgahead.common.Progress;
import pgahead.common.Units;
import pgahead.common.UntrustedException;
import pgahead.config.AutoConf;
import pgahead.host.Host;
import pgahead.postgres.Installation;
import pgahead.postgres.ScratchCluster;
import pgahead.postgres.settings.ContextSetting;
import pgahead.scratch.FreeSpace;
import pgahead.scratch.LoadLimit;
import pgahead.testbed.ScratchTestbed;
import pgahead.tune.Measurement;
import pgahead.tune.SavedTune;
import pgahead.tune.Tune;
import pgahead.tune.TuneResult;
import pgahead.tune.advice.ServerFacts;
import pgahead.tune.probe.Probe;
import pgahead.tune.profile.StorageProfile;
import pgahead.workload.ModelSuite;
import pgahead.workload.Suite;
import pgahead.workload.TpchSuite;

/** A proof on a scratch cluster: measures the disk, loads tables of a size that fits the time, and runs the proof. */
public final class ScratchProof {
    public enum WorkloadKind {
        MIXED,
        LAYOUTS,
        TPCH;

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    /**
     * What to run.
     *
     * @param saved if given, the disk is not measured again, and the cluster starts from the settings of the server that it is for
     * @param tableBytes of the larger built-in table; if empty, as much as fits in the time
     */
    public record Request(
            Installation installation,
            WorkloadKind workload,
            Optional<Long> tableBytes,
            double scale,
            int clients,
            Optional<Double> cacheHit,
            Optional<SavedTune> saved,
            Duration time,
            Optional<Duration> runTime) {}

    /** Everything but the proof itself. */
    public record Prepared(Proof.Request request, ScratchTestbed testbed, long dataBytes, List<String> warnings) {}

    private static final double PROBING_SHARE = 0.15;
    private static final Duration LEAST_PROBING = Duration.ofSeconds(5);
    private static final Duration MOST_PROBING = Duration.ofSeconds(30);
    private static final int RUN_LIMITS_IN_TIME = 40;
    private static final Duration LEAST_RUN_TIME = Duration.ofSeconds(5);

    private final Request request;
    private final Host host;
    private final Progress progress;
    private final long startNanos = System.nanoTime();
    private Duration budget;

    public ScratchProof(Request request, Host host, Progress progress) {
        this.request = request;
        this.host = host;
        this.progress = progress;
        budget = request.time();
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
                request.time(),
                LeastTime.CLUSTER
                        .plus(request.saved().isPresent() ? Duration.ZERO : probingTime())
                        .plus(LeastTime.loading(smallest))
                        .plus(LeastTime.freshRuns(smallest)),
                progress);
        progress.update("creating the scratch cluster", 0);
        return ScratchCluster.create(request.installation(), host.directory());
    }

    public Prepared prepare(ScratchCluster cluster) throws IOException {
        List<String> warnings = new ArrayList<>(host.warningsForFullLoad(progress));
        TuneResult tuned = request.saved().isPresent()
                ? Tune.adviseAgain(
                        request.saved().get(), Optional.of(cluster.majorVersion()), request.cacheHit(), false)
                : probe(warnings);
        StorageProfile storage = tuned.storage();
        ServerFacts server = tuned.facts().orElseThrow();
        warnings.addAll(tuned.cautions());
        warnings.addAll(tuned.notes());
        for (ContextSetting cost : ContextSetting.PLANNER_COSTS) {
            AutoConf.in(cluster.dataDirectory()).set(cost.settingName(), Optional.of(Units.plain(server.number(cost))));
        }

        Duration forQueries = timeLeft()
                .dividedBy(request.workload() == WorkloadKind.LAYOUTS ? 2 : 1)
                .multipliedBy(8)
                .dividedBy(7L + Math.min(request.clients(), 16));
        Suite suite = suite(request.tableBytes()
                .orElse(ModelSuite.bytesFitting(
                        forQueries, storage, FreeSpace.in(host.directory()).roomBytes())));
        ScratchTestbed testbed = ScratchTestbed.load(
                cluster, suite, share -> progress.update("loading, " + Units.percent(share) + " done", shareUsed()));
        budget = LeastTime.afterSetUp(budget, elapsed(), LeastTime.freshRuns(suite), progress);

        Duration runTime = request.runTime()
                .orElse(Collections.max(List.of(LEAST_RUN_TIME, budget.dividedBy(RUN_LIMITS_IN_TIME))));
        return new Prepared(
                new Proof.Request(
                        server,
                        Optional.of(storage),
                        tuned.advice(),
                        suite.queries(),
                        new Proof.Limits(timeLeft(), runTime)),
                testbed,
                testbed.dataBytes(),
                warnings);
    }

    public double shareUsed() {
        return Math.min(1, (double) elapsed().toNanos() / budget.toNanos());
    }

    private TuneResult probe(List<String> warnings) throws IOException {
        Probe.Outcome outcome = Probe.run(
                new Probe.Request(
                        request.installation().majorVersion(),
                        probingTime(),
                        OptionalLong.empty(),
                        LoadLimit.UNLIMITED,
                        false),
                host,
                progress.within(this::shareUsed));
        if (!outcome.profile().trusted()) {
            throw new UntrustedException(String.join(" ", outcome.warnings()));
        }
        warnings.addAll(outcome.warnings());
        return TuneResult.of(
                new Measurement(host.machine(), List.of(), outcome.profile(), Optional.empty(), Optional.empty()),
                ServerFacts.of(request.installation().majorVersion())
                        .givenCacheHit(request.cacheHit())
                        .build(),
                Optional.empty());
    }

    private Suite suite(long tableBytes) {
        return request.workload() == WorkloadKind.TPCH
                ? new TpchSuite(request.scale(), request.clients())
                : new ModelSuite(tableBytes, request.workload() == WorkloadKind.LAYOUTS, request.clients());
    }

    private Duration probingTime() {
        return Duration.ofSeconds(Math.clamp(
                (long) (PROBING_SHARE * request.time().toSeconds()),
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

package pgahead.prove;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import pgahead.host.Host;
import pgahead.host.SystemFiles;
import pgahead.postgres.client.Connector;
import pgahead.postgres.client.Session;
import pgahead.postgres.live.LiveServer;
import pgahead.postgres.live.ServerIdentity;
import pgahead.postgres.scratch.Installation;
import pgahead.postgres.scratch.ScratchCluster;
import pgahead.postgres.settings.Versions;
import pgahead.postgres.testbed.LiveTestbed;
import pgahead.postgres.workload.QueryFile;
import pgahead.postgres.workload.QuerySet;
import pgahead.stream.engine.Clock;
import pgahead.tune.SavedTune;
import pgahead.tune.Tune;
import pgahead.tune.advice.ServerFacts;
import pgahead.util.BadInputException;
import pgahead.util.Interruption;
import pgahead.util.Progress;
import pgahead.util.Receiver;
import pgahead.util.Units;
import pgahead.util.UntrustedException;

/** The entry to {@code prove}: times queries under each candidate's settings, on a scratch cluster or on a running server. */
public final class Prove {
    public enum Workload {
        MIXED,
        LAYOUTS,
        TPCH;

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    /**
     * What both kinds of proof take.
     *
     * @param saved if given, the disk is not measured, and its advice and its server's settings are used
     * @param statementTime the limit for one statement, in place of the usual one
     */
    public record Options(Optional<SavedTune> saved, Duration time, Optional<Duration> statementTime) {
        public Options {
            if (saved.filter(tuned -> !tuned.storage().trusted()).isPresent()) {
                throw new UntrustedException("the profile holds a measurement that cannot be trusted; measure again");
            }
        }
    }

    /** {@code tableBytes} is of the larger built-in table; if it is empty, that gets as much as fits in the time. */
    public record OnScratch(
            Path directory,
            Installation installation,
            Workload workload,
            Optional<Long> tableBytes,
            double scale,
            int clients,
            Optional<Double> cacheHit) {}

    public record OnServer(Connector connector, Path queryFile) {}

    private static final Duration LIVE_STATEMENT_TIME = Duration.ofSeconds(30);

    private final Options options;
    private final Progress progress;
    private final Receiver<ProveResult> receiver;
    private final long startNanos = System.nanoTime();

    public Prove(Options options, Progress progress, Receiver<ProveResult> receiver) {
        this.options = options;
        this.progress = progress;
        this.receiver = receiver;
    }

    public ProveResult run(OnScratch request) throws IOException {
        Host host = Host.inspect(request.directory(), SystemFiles.REAL);
        ScratchProof scratch = new ScratchProof(request, options, host, progress);
        try (ScratchCluster cluster = scratch.createCluster()) {
            ScratchProof.Prepared prepared = scratch.prepare(cluster);
            try (Interruption interruption = new Interruption()) {
                Proof proof = new Proof(
                        prepared.request(),
                        prepared.testbed(),
                        Clock.SYSTEM,
                        progress.within(scratch::shareUsed),
                        interruption);
                Optional<IOException> failure = interruption.attempt(proof::run);
                ProveResultBuilder result = proof.result(
                                prepared.testbed().isVerified(), prepared.warnings(), List.of())
                        .machine(host.machine())
                        .server(options.saved().flatMap(SavedTune::server));
                result.setup(new ProveResult.Setup(
                        cluster.majorVersion(),
                        Optional.empty(),
                        request.workload().toString(),
                        Optional.of(prepared.testbed().dataBytes()),
                        request.clients(),
                        request.cacheHit(),
                        seconds(),
                        proof.score()));
                return handOver(result.build(), failure);
            }
        }
    }

    public ProveResult run(OnServer request) throws IOException {
        QueryFile script = QueryFile.read(request.queryFile());
        script.leftOut().forEach(statement -> progress.note(statement.name() + " is left out: " + statement.reason()));
        BadInputException nothingToRun = new BadInputException(request.queryFile() + " has no query that could be run");
        if (script.queries().isEmpty()) {
            throw nothingToRun;
        }
        Duration budget = LeastTime.onServer(options.time(), script.queries().size(), progress);
        try (Session session = request.connector().open();
                Interruption interruption = new Interruption(session::abandon)) {
            LiveServer live = new LiveServer(session);
            Versions.requireKnown(live.version(), session.address());
            ServerFacts facts = Tune.factsOf(live);
            ServerIdentity identity = live.identity();
            Duration left = LeastTime.leftOnServer(
                    budget,
                    Duration.ofNanos(System.nanoTime() - startNanos),
                    script.queries().size(),
                    progress);
            Proof.Request work = new Proof.Request(
                    facts,
                    options.saved().map(SavedTune::storage),
                    options.saved().map(tuned -> Tune.adviceOn(facts, tuned)).orElse(List.of()),
                    new QuerySet(script.queries(), script.queries(), List.of()),
                    new Proof.Limits(left, options.statementTime().orElse(LIVE_STATEMENT_TIME)));
            Proof proof = new Proof(work, new LiveTestbed(session), Clock.SYSTEM, progress, interruption);
            Optional<IOException> failure = interruption.attempt(proof::run);
            ProveResultBuilder result = proof.result(true, List.of(), script.leftOut())
                    .machine(Host.withoutDisk())
                    .server(Optional.of(identity));
            if (result.leftOut().size()
                    == script.leftOut().size() + script.queries().size()) {
                throw nothingToRun;
            }
            result.setup(new ProveResult.Setup(
                    facts.version(),
                    Optional.of(session.address()),
                    request.queryFile().toString(),
                    Optional.empty(),
                    1,
                    Optional.empty(),
                    seconds(),
                    proof.score()));
            return handOver(result.build(), failure);
        }
    }

    /** What has finished is handed over before a failure ends the command. */
    private ProveResult handOver(ProveResult result, Optional<IOException> failure) throws IOException {
        receiver.receive(result);
        if (failure.isPresent()) {
            throw failure.get();
        }
        return result;
    }

    private double seconds() {
        return Units.significant((System.nanoTime() - startNanos) / 1e9);
    }
}

package pgahead.tune;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import pgahead.common.Progress;
import pgahead.config.DataDirectory;
import pgahead.host.Host;
import pgahead.host.SystemFiles;
import pgahead.postgres.Installation;
import pgahead.postgres.settings.Versions;
import pgahead.server.LiveServer;
import pgahead.server.Masking;
import pgahead.server.PlanChanges;
import pgahead.server.ServerReport;
import pgahead.sql.Connector;
import pgahead.sql.Session;
import pgahead.tune.advice.Advice;
import pgahead.tune.advice.ServerFacts;
import pgahead.tune.probe.DataFileProbe;
import pgahead.tune.probe.Probe;

/** The entry to {@code tune}: measures a disk or takes a saved measurement, gathers the server's facts, and advises. */
public final class Tune {
    /** What the advice is for. */
    public sealed interface Target {}

    /** No server: its defaults are assumed, or the facts that a saved result holds are used. */
    public record NoServer(Optional<Integer> version) implements Target {}

    public record StoppedServer(Path directory) implements Target {}

    public record RunningServer(Connector connector) implements Target {}

    /**
     * How to measure.
     *
     * @param probe for a version
     * @param directory for the scratch file, in place of the usual one
     * @param table for measuring through SQL
     */
    public record Measuring(
            IntFunction<Probe.Request> probe,
            Optional<Path> directory,
            boolean readOnly,
            boolean sqlOnly,
            Optional<String> table) {
        Probe.Request requestFor(ServerFacts facts) {
            Probe.Request request = probe.apply(facts.version());
            return facts.pinLimitBlocks().stream()
                    .mapToObj(request::withPinLimit)
                    .findFirst()
                    .orElse(request);
        }
    }

    /** With {@code saved}, nothing is measured. */
    public record Request(
            Target target,
            Optional<SavedTune> saved,
            Measuring measuring,
            Optional<Double> cacheHit,
            boolean standby) {}

    private final Request request;
    private final Progress progress;

    private Tune(Request request, Progress progress) {
        this.request = request;
        this.progress = progress;
    }

    public static TuneResult run(Request request, Progress progress) throws IOException {
        Tune tune = new Tune(request, progress);
        return switch (request.target()) {
            case NoServer(Optional<Integer> version) ->
                request.saved().isPresent()
                        ? adviseAgain(request.saved().get(), version, request.cacheHit(), request.standby())
                        : tune.forDefaults(version);
            case StoppedServer(Path directory) -> tune.forStoppedServer(directory);
            case RunningServer(Connector connector) -> tune.forRunningServer(connector);
        };
    }

    /** From the saved facts, as far as the user does not override them, so that it is the advice that was saved. */
    public static TuneResult adviseAgain(
            SavedTune saved, Optional<Integer> version, Optional<Double> cacheHit, boolean standby) {
        ServerFacts old = saved.serverFacts();
        boolean sameVersion = version.orElse(old.version()) == old.version();
        ServerFacts.Builder facts = sameVersion ? old.toBuilder() : forAnotherVersion(old, version.orElseThrow());
        if (version.isEmpty()) {
            Versions.requireKnown(old.version(), "the saved result");
        } else {
            facts.versionAssumed(Optional.empty());
        }
        ServerFacts now = facts.givenCacheHit(cacheHit).standbyIf(standby).build();
        Optional<ServerReport> report = saved.inForce().filter(_ -> sameVersion);
        TuneResult result = TuneResult.of(saved.measurement(), now, report);
        List<Advice> before = saved.advice().orElse(result.advice());
        if (changes(before).equals(changes(result.advice()))) {
            return result;
        }
        boolean samePlans = TuneResult.pageCostChange(before)
                .map(Advice::value)
                .equals(result.pageCostChange().map(Advice::value));
        TuneResult other = TuneResult.of(
                saved.measurement(),
                now,
                report.map(known -> samePlans ? known : known.withPlanChanges(Optional.empty())));
        return sameVersion && cacheHit.isEmpty() && !standby
                ? other.withNote(
                        "This advice differs from that in the saved result, which another version of pgahead gave or someone edited."
                                + " apply takes what is in the file, so use --save to keep this advice instead.")
                : other;
    }

    /** The saved advice if it was for a server of this version, and otherwise advice for these facts from the saved measurement. */
    public static List<Advice> adviceOn(ServerFacts server, SavedTune saved) {
        ServerFacts old = saved.serverFacts();
        ServerFacts facts = old.origin() != ServerFacts.Origin.DEFAULTS && old.version() == server.version()
                ? old
                : server.toBuilder()
                        .givenCacheHit(old.givenCacheHit())
                        .diskWait(old.diskWait())
                        .build();
        return TuneResult.of(saved.measurement(), facts, Optional.empty()).advice();
    }

    private static ServerFacts.Builder forAnotherVersion(ServerFacts old, int version) {
        ServerFacts.Builder facts = ServerFacts.of(version)
                .givenCacheHit(old.givenCacheHit())
                .diskWait(old.diskWait())
                .standbyIf(old.standby());
        return old.origin() == ServerFacts.Origin.DEFAULTS
                ? facts
                : facts.caveat("The saved settings are those of a PostgreSQL " + old.version()
                        + ", so this advice starts from the defaults of " + version + ".");
    }

    private static Map<String, String> changes(List<Advice> advice) {
        return advice.stream()
                .filter(Advice::changes)
                .collect(Collectors.toMap(Advice::label, Advice::value, (first, _) -> first));
    }

    private TuneResult forDefaults(Optional<Integer> version) throws IOException {
        ServerFacts facts = withUsersChoices(version.map(ServerFacts::of).orElseGet(Tune::forAssumedVersion));
        facts.versionAssumed()
                .ifPresent(why -> progress.note("advising for PostgreSQL " + facts.version() + ", " + why));
        return TuneResult.of(measure(Path.of("."), facts), facts, Optional.empty());
    }

    private static ServerFacts.Builder forAssumedVersion() {
        List<Installation> installed = Installation.findAll(System.getenv());
        ServerFacts.Builder facts = installed.isEmpty()
                ? ServerFacts.of(Versions.NEWEST).versionAssumed(Optional.of("the newest that pgahead knows"))
                : ServerFacts.of(installed.getLast().majorVersion())
                        .versionAssumed(Optional.of("the newest that is installed here"));
        Installation.findTooNew(System.getenv())
                .ifPresent(newer -> facts.versionAssumed(Optional.of("PostgreSQL " + newer.majorVersion()
                        + ", which is installed here, is too new for this pgahead")));
        return facts;
    }

    private TuneResult forStoppedServer(Path directory) throws IOException {
        DataDirectory data = DataDirectory.at(directory);
        Versions.requireKnown(data.version(), data.path().toString());
        ServerFacts.Builder found = ServerFacts.of(data.version())
                .origin(ServerFacts.Origin.FILES)
                .standbyIf(data.recoversFromElsewhere())
                .caveat("Current values are from the files" + (data.isRunning() ? ", though the server is running" : "")
                        + ". Tablespaces, the command line and overrides by database or role are seen only with -d.");
        data.settings().forEach(found::setting);
        ServerFacts facts = withUsersChoices(found);
        return TuneResult.of(
                request.saved().isPresent() ? request.saved().get().measurement() : measure(data.path(), facts),
                facts,
                Optional.empty());
    }

    private TuneResult forRunningServer(Connector connector) throws IOException {
        CacheEvidence cache;
        Measurement measured;
        try (Session session = connector.open()) {
            LiveServer server = new LiveServer(session);
            Versions.requireKnown(server.version(), session.address());
            server.requireMonitoring();
            progress.update("sampling what the server waits for", 0);
            cache = CacheEvidence.gather(server);
            measured = request.saved().isPresent()
                    ? request.saved().get().measurement()
                    : new ServerDisks(
                                    server,
                                    request.measuring()
                                            .requestFor(server.facts().build()),
                                    request.measuring(),
                                    progress)
                            .measure(connector);
        }
        // The first session may have been idle for long enough to be closed.
        try (Session session = connector.open()) {
            LiveServer server = new LiveServer(session);
            Optional<CacheEvidence.Verdict> verdict = cache.judge(measured.storage());
            ServerFacts.Builder found =
                    LiveFacts.of(server, measured).diskWait(verdict.map(CacheEvidence.Verdict::diskWait));
            if (verdict.isEmpty() && request.cacheHit().isEmpty()) {
                found.caveat(
                        "The server was idle, and has no timed reads to go by. To have its wait for the disk measured, run this while it is busy, or turn track_io_timing on.");
            }
            ServerFacts facts = withUsersChoices(found);
            facts = LiveFacts.withIoUringTried(facts, server, measured);
            ServerReport report = new ServerReport(
                    server.version(),
                    server.advisedSettings(),
                    Masking.on(server),
                    verdict.map(CacheEvidence.Verdict::cacheHit),
                    Optional.empty());
            Optional<Advice> pageCost =
                    TuneResult.of(measured, facts, Optional.empty()).pageCostChange();
            if (pageCost.isPresent()) {
                report = report.withPlanChanges(Optional.of(PlanChanges.between(
                        server, pageCost.get().current(), pageCost.get().value())));
            }
            return TuneResult.of(measured, facts, Optional.of(report));
        }
    }

    private ServerFacts withUsersChoices(ServerFacts.Builder facts) {
        return facts.givenCacheHit(request.cacheHit())
                .standbyIf(request.standby())
                .build();
    }

    private Measurement measure(Path usualDirectory, ServerFacts facts) throws IOException {
        Measuring how = request.measuring();
        Host host = Host.inspect(how.directory().orElse(usualDirectory), SystemFiles.REAL);
        Probe.Outcome outcome = how.readOnly()
                ? DataFileProbe.run(how.requestFor(facts), host, progress)
                : Probe.run(how.requestFor(facts), host, progress);
        return new Measurement(
                host.machine(), outcome.warnings(), outcome.profile(), Optional.empty(), Optional.empty());
    }
}

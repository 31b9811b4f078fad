package pgahead.tune;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import pgahead.host.Host;
import pgahead.host.SystemFiles;
import pgahead.postgres.client.Connector;
import pgahead.postgres.client.Session;
import pgahead.postgres.datadir.DataDirectory;
import pgahead.postgres.live.LiveServer;
import pgahead.postgres.live.SettingOverride;
import pgahead.postgres.scratch.Installation;
import pgahead.postgres.settings.Advice;
import pgahead.postgres.settings.ContextSetting;
import pgahead.postgres.settings.InForce;
import pgahead.postgres.settings.Setting;
import pgahead.postgres.settings.Versions;
import pgahead.tune.advice.Advisor;
import pgahead.tune.advice.ChosenValues;
import pgahead.tune.advice.ReplayActivity;
import pgahead.tune.advice.ServerFacts;
import pgahead.tune.advice.ServerFactsBuilder;
import pgahead.tune.probe.Probe;
import pgahead.tune.profile.StorageProfile;
import pgahead.util.LoadLimit;
import pgahead.util.Progress;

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
     * @param fileBytes of the scratch file; if empty, the usual size
     * @param directory for the scratch file, in place of the usual one
     * @param table for measuring through SQL
     */
    public record Measuring(
            Duration time,
            OptionalLong fileBytes,
            LoadLimit limit,
            Optional<Path> directory,
            boolean readOnly,
            boolean sqlOnly,
            Optional<String> table) {
        /** On a scratch file of the usual size, with no cap. */
        public static Measuring in(Path directory, Duration time) {
            return new Measuring(
                    time,
                    OptionalLong.empty(),
                    LoadLimit.UNLIMITED,
                    Optional.of(directory),
                    false,
                    false,
                    Optional.empty());
        }

        Probe.Request requestFor(ServerFacts facts) {
            return new Probe.Request(
                    facts.version(),
                    time,
                    fileBytes,
                    limit,
                    facts.origin() == ServerFacts.Origin.SERVER,
                    facts.pinLimitBlocks());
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

    /** A running server's settings, as this session has them. */
    public static ServerFacts factsOf(LiveServer server) throws IOException {
        ServerFactsBuilder facts = ServerFacts.of(server.version())
                .origin(ServerFacts.Origin.SERVER)
                .standby(server.isStandby());
        Stream.concat(
                        server.advisedSettings().stream(),
                        Stream.of(ContextSetting.values())
                                .flatMap(known -> server.setting(known.settingName()).stream()))
                .forEach(now -> facts.addSettings(now.name(), new InForce(now.value(), now.source())));
        return facts.build();
    }

    /** Samples a running server for some seconds. Empty if nothing tells, as when it is idle or hides its sessions from this role. */
    public static Optional<CacheHit> cacheHitOf(LiveServer server, Optional<StorageProfile> storage)
            throws IOException {
        CacheEvidence evidence = CacheEvidence.gather(server);
        return storage.map(evidence::judge)
                .orElseGet(evidence::judgeWithoutProfile)
                .map(CacheEvidence.Verdict::cacheHit);
    }

    /** From the saved facts, as far as the user does not override them, so that it is the advice that was saved. */
    public static TuneResult adviseAgain(
            SavedTune saved, Optional<Integer> version, Optional<Double> cacheHit, boolean standby) {
        ServerFacts old = saved.serverFacts();
        boolean sameVersion = version.orElse(old.version()) == old.version();
        ServerFactsBuilder facts = sameVersion ? old.toBuilder() : forAnotherVersion(old, version.orElseThrow());
        if (version.isEmpty()) {
            Versions.requireKnown(old.version(), "the saved result");
        } else {
            facts.versionAssumed(Optional.empty());
        }
        ServerFacts now = withUsersChoices(facts, cacheHit, standby);
        Optional<ServerReport> report = saved.inForce().filter(_ -> sameVersion);
        TuneResult result = TuneResult.of(saved.measurement(), now, report);
        List<Advice> before = saved.advice().orElse(result.advice());
        if (changes(before).equals(changes(result.advice()))) {
            return result;
        }
        boolean samePlans = TuneResult.pageCostChange(before)
                .map(Advice::value)
                .equals(TuneResult.pageCostChange(result.advice()).map(Advice::value));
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

    /** Values for a proof to try: for the saved facts if they are of a server of this version, and otherwise for these. */
    public static List<Advice> adviceOn(ServerFacts server, SavedTune saved) {
        ServerFacts old = saved.serverFacts();
        ServerFacts facts = old.origin() != ServerFacts.Origin.DEFAULTS && old.version() == server.version()
                ? old
                : server.toBuilder()
                        .givenCacheHit(old.givenCacheHit())
                        .diskWait(old.diskWait())
                        .build();
        return Advisor.candidates(
                saved.storage(), saved.machine(), saved.tablespaces().orElse(List.of()), facts);
    }

    private static ServerFactsBuilder forAnotherVersion(ServerFacts old, int version) {
        ServerFactsBuilder facts = ServerFacts.of(version)
                .givenCacheHit(old.givenCacheHit())
                .diskWait(old.diskWait())
                .standby(old.standby());
        return old.origin() == ServerFacts.Origin.DEFAULTS
                ? facts
                : facts.addCaveats("The saved settings are those of a PostgreSQL " + old.version()
                        + ", so this advice starts from the defaults of " + version + ".");
    }

    private static Map<String, String> changes(List<Advice> advice) {
        return advice.stream()
                .filter(Advice::changes)
                .collect(Collectors.toMap(Advice::label, Advice::value, (first, _) -> first));
    }

    private TuneResult forDefaults(Optional<Integer> version) throws IOException {
        ServerFacts facts = withUsersChoices(
                version.map(ServerFacts::of).orElseGet(Tune::forAssumedVersion), request.cacheHit(), request.standby());
        facts.versionAssumed()
                .ifPresent(why -> progress.note("advising for PostgreSQL " + facts.version() + ", " + why));
        return TuneResult.of(measure(Path.of("."), facts), facts, Optional.empty());
    }

    private static ServerFactsBuilder forAssumedVersion() {
        List<Installation> installed = Installation.findAll(System.getenv());
        ServerFactsBuilder facts = installed.isEmpty()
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
        ServerFactsBuilder found = ServerFacts.of(data.version())
                .origin(ServerFacts.Origin.FILES)
                .dataSize(DataSizes.of(data))
                .standby(data.recoversFromElsewhere())
                .addCaveats("Current values are from the files and the last start's command line"
                        + (data.isRunning() ? ", though the server is running" : "")
                        + ". Tablespaces and overrides by database or role are seen only with -d.");
        data.settings().forEach((name, now) -> {
            found.addSettings(name, now);
            if (now.source().equals(InForce.COMMAND_LINE) && Setting.named(name).isPresent()) {
                found.addCaveats(
                        name + " = " + now.value()
                                + " was on the command line of the server's last start, which overrides every file; change it there.");
            }
        });
        ServerFacts facts = withUsersChoices(found, request.cacheHit(), request.standby());
        return TuneResult.of(
                request.saved().isPresent() ? request.saved().get().measurement() : measure(data.path(), facts),
                facts,
                Optional.empty());
    }

    private TuneResult forRunningServer(Connector connector) throws IOException {
        CacheEvidence cache;
        Optional<ReplayActivity> replay;
        Measurement measured;
        try (Session session = connector.open()) {
            LiveServer server = new LiveServer(session);
            Versions.requireKnown(server.version(), session.address());
            server.requireMonitoring();
            progress.update("sampling what the server waits for", 0);
            cache = CacheEvidence.gather(server);
            replay = ReplayEvidence.gather(server, cache.showsAllCached());
            measured = request.saved().isPresent()
                    ? request.saved().get().measurement()
                    : new ServerDisks(
                                    server,
                                    request.measuring().requestFor(factsOf(server)),
                                    request.measuring(),
                                    progress)
                            .measure(connector);
        }
        // The first session may have been idle for long enough to be closed.
        try (Session session = connector.open()) {
            LiveServer server = new LiveServer(session);
            Optional<CacheEvidence.Verdict> verdict = cache.judge(measured.storage());
            ServerFactsBuilder found = LiveFacts.of(factsOf(server), server, measured)
                    .diskWait(verdict.map(CacheEvidence.Verdict::diskWait))
                    .replay(replay);
            if (verdict.isEmpty() && request.cacheHit().isEmpty() && !new ChosenValues(found.build()).allStand()) {
                found.addCaveats(
                        "The server was idle, and has no timed reads to go by. To have its wait for the disk measured, run this while it is busy, or turn track_io_timing on.");
            }
            ServerFacts facts = withUsersChoices(found, request.cacheHit(), request.standby());
            facts = LiveFacts.withIoUringTried(facts, server, measured);
            ServerReport report = new ServerReport(
                    server.version(),
                    server.advisedSettings(),
                    SettingOverride.on(server),
                    verdict.map(CacheEvidence.Verdict::cacheHit),
                    Optional.empty());
            Optional<Advice> pageCost = TuneResult.pageCostChange(
                    TuneResult.of(measured, facts, Optional.empty()).advice());
            if (pageCost.isPresent()) {
                report = report.withPlanChanges(Optional.of(PlanChanges.between(
                        server, pageCost.get().current(), pageCost.get().value())));
            }
            return TuneResult.of(measured, facts, Optional.of(report));
        }
    }

    /** What the user does not say stays as the server or the saved result has it. */
    private static ServerFacts withUsersChoices(ServerFactsBuilder facts, Optional<Double> cacheHit, boolean standby) {
        return facts.givenCacheHit(cacheHit.or(facts::givenCacheHit))
                .standby(standby || facts.standby())
                .build();
    }

    private Measurement measure(Path usualDirectory, ServerFacts facts) throws IOException {
        Measuring how = request.measuring();
        Host host = Host.inspect(how.directory().orElse(usualDirectory), SystemFiles.REAL);
        Probe.Outcome outcome = Probe.ofFiles(how.readOnly(), how.requestFor(facts), host, progress)
                .run();
        return new Measurement(
                host.machine(), outcome.warnings(), outcome.profile(), Optional.empty(), Optional.empty());
    }
}

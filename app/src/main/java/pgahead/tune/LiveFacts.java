package pgahead.tune;

import java.io.IOException;
import java.util.Optional;
import java.util.Set;
import pgahead.postgres.live.IoUringTrial;
import pgahead.postgres.live.LiveServer;
import pgahead.postgres.live.ServerSetting;
import pgahead.postgres.settings.Setting;
import pgahead.tune.advice.Advisor;
import pgahead.tune.advice.ServerFacts;
import pgahead.tune.advice.ServerFactsBuilder;

/** A running server's facts as advice needs them: its own values and not this session's, and what cannot be changed there. */
final class LiveFacts {
    private LiveFacts() {}

    static ServerFactsBuilder of(ServerFacts inSession, LiveServer server, Measurement measured) throws IOException {
        ServerFactsBuilder facts = inSession.toBuilder().dataSize(DataSizes.of(server));
        boolean sameServer = measured.server().filter(server.identity()::equals).isPresent();
        if (!sameServer) {
            facts.addCaveats("The profile was not measured through this server, so it may be of another disk.");
        }
        Set<String> onDataDisk = sameServer ? ServerDisks.tablespacesOnDataDisk(server) : Set.of();
        for (LiveServer.Tablespace space : server.tablespaces()) {
            facts.addTablespaces(new ServerFacts.Tablespace(
                    space.name(), space.options(), space.location().isEmpty() || onDataDisk.contains(space.name())));
        }
        for (ServerSetting now : server.advisedSettings()) {
            Setting setting = Setting.named(now.name()).orElseThrow();
            if (now.hasSessionOverride()) {
                server.valueInFiles(now)
                        .ifPresentOrElse(
                                inFiles -> facts.addSettings(now.name(), inFiles),
                                () -> facts.addFixed(
                                        setting.settingName(),
                                        "This role, database or session has a value of its own, which hides the server's."
                                                + " For advice, connect as a superuser, or where there is no such value."));
            }
            whyFixed(server, setting, now).ifPresent(why -> facts.addFixed(setting.settingName(), why));
        }
        return facts;
    }

    /** The trial starts a scratch server, so it is made only where its answer would matter. */
    static ServerFacts withIoUringTried(ServerFacts facts, LiveServer server, Measurement measured) throws IOException {
        if (!measured.storage().trusted() || !Advisor.ioUringWins(measured.storage(), measured.machine(), facts)) {
            return facts;
        }
        return IoUringTrial.whyUnproved(server)
                .map(doubt -> facts.toBuilder().addCaveats("io_uring could not be shown to work here: " + doubt + "."))
                .orElseGet(() -> facts.toBuilder().ioUringProved(true))
                .build();
    }

    private static Optional<String> whyFixed(LiveServer server, Setting setting, ServerSetting now) throws IOException {
        if (now.pendingRestart()) {
            return Optional.of("Someone's change to it awaits a restart, so it is left alone.");
        }
        if (now.max().filter(most -> most == 0).isPresent()) {
            return Optional.of(
                    "This server's operating system gives PostgreSQL no way to read ahead, so only 0 is allowed.");
        }
        return (setting == Setting.MAINTENANCE_IO_CONCURRENCY || setting.isForRecovery())
                        && server.is("pg_catalog.current_setting('azure.extensions', true) IS NOT NULL")
                ? Optional.of("Azure Database for PostgreSQL does not let this be changed.")
                : Optional.empty();
    }
}

package pgahead.postgres.live;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import pgahead.postgres.datadir.ServerProcess;
import pgahead.postgres.scratch.Installation;
import pgahead.postgres.scratch.ScratchCluster;
import pgahead.postgres.scratch.ServerAccount;
import pgahead.util.BadInputException;

/** Finds out whether a server would start with {@code io_method = io_uring}, which it accepts even when it would not. */
public final class IoUringTrial {
    /** There is a ring for each process slot, and its size follows from shared_buffers unless it is set. */
    private static final List<String> SIZING = List.of(
            "max_connections",
            "max_worker_processes",
            "max_wal_senders",
            "autovacuum_worker_slots",
            "max_prepared_transactions",
            "io_max_concurrency",
            "max_files_per_process");

    private IoUringTrial() {}

    /** Empty if the server runs it already, or a twin of it started with it. */
    public static Optional<String> whyUnproved(LiveServer server) throws IOException {
        if (server.raw("io_method").equals("io_uring")) {
            return Optional.empty();
        }
        if (server.setting("io_method")
                .filter(setting -> setting.accepts("io_uring"))
                .isEmpty()) {
            return Optional.of("this server was built without it");
        }
        Optional<ServerProcess> process = server.process();
        if (process.isEmpty()) {
            return Optional.of("it can be tried only on the server's host, as its user or root");
        }
        if (process.get().hasSeccompFilter()) {
            return Optional.of("the server runs under a seccomp filter, which may forbid it");
        }
        if (SIZING.stream().flatMap(name -> server.setting(name).stream()).anyMatch(ServerSetting::pendingRestart)) {
            return Optional.of("a pending change to the number of processes could stop it from starting");
        }
        Optional<Installation> installation =
                process.get().program().map(Path::getParent).flatMap(Installation::at);
        return installation.isEmpty()
                ? Optional.of("the server's program is not in sight, so it could not be tried")
                : tryTwin(server, process.get(), installation.get());
    }

    private static Optional<String> tryTwin(LiveServer server, ServerProcess process, Installation installation) {
        ServerAccount account = new ServerAccount(
                process.userId(),
                process.groupId(),
                List.of(
                        "--memlock=" + process.limit("Max locked memory"),
                        "--nofile=" + process.limit("Max open files")));
        try (ScratchCluster twin = ScratchCluster.create(installation, Path.of("/tmp"), account, List.of())) {
            twin.start("io_method = io_uring\n"
                    + SIZING.stream()
                            .filter(name -> server.raw(name).matches("\\d+"))
                            .map(name -> name + " = " + server.raw(name) + "\n")
                            .collect(Collectors.joining()));
            return Optional.empty();
        } catch (IOException | BadInputException failure) {
            return Optional.of("with the server's user, limits and connections, " + failure.getMessage());
        }
    }
}

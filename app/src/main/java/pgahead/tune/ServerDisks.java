package pgahead.tune;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import pgahead.host.Host;
import pgahead.host.Machine;
import pgahead.host.SystemFiles;
import pgahead.host.Volume;
import pgahead.postgres.client.Connector;
import pgahead.postgres.datadir.ServerProcess;
import pgahead.postgres.live.LiveServer;
import pgahead.tune.probe.Probe;
import pgahead.tune.probe.ProbedTable;
import pgahead.tune.probe.SqlProbe;
import pgahead.tune.profile.TablespaceDisk;
import pgahead.util.BadInputException;
import pgahead.util.LoadLimit;
import pgahead.util.Progress;
import pgahead.util.Units;

/** Measures the disks of a running server, and never the client's: on its host through files, and otherwise through SQL. */
final class ServerDisks {

    private record Disk(Host host, List<String> tablespaces) {}

    private final LiveServer server;
    private final Probe.Request request;
    private final Tune.Measuring options;
    private final Progress progress;
    private final List<String> warnings = new ArrayList<>();

    ServerDisks(LiveServer server, Probe.Request request, Tune.Measuring options, Progress progress) {
        this.server = server;
        this.request = request;
        this.options = options;
        this.progress = progress;
    }

    Measurement measure(Connector connector) throws IOException {
        Optional<ServerProcess> process = options.sqlOnly() ? Optional.empty() : server.process();
        Optional<Path> data = process.flatMap(found -> found.pathOutside(Path.of(server.raw("data_directory"))));
        if (process.isPresent() && data.isPresent()) {
            return onHost(process.get(), data.get());
        }
        String unproved = "the server is not on this host, or this user is neither its user nor root";
        if (options.directory().isPresent()) {
            throw new BadInputException(options.directory().get() + " may not be on the server's disk: " + unproved
                    + ". Leave it out, to measure through SQL");
        }
        if (!options.sqlOnly()) {
            progress.note(unproved);
        }
        ProbedTable table = ProbedTable.choose(server.session(), options.table());
        Probe.Outcome outcome =
                new SqlProbe(connector, server.session(), table, volumeOf(table), request, progress).run();
        if (server.tablespaces().stream()
                .anyMatch(tablespace -> !tablespace.location().isEmpty())) {
            warnings.add("The server has tablespaces, and only the disk under " + table.name() + " was measured.");
        }
        warnings.addAll(0, outcome.warnings());
        // The client's memory says nothing of the server's.
        return new Measurement(
                Host.withoutDisk().withMemory(0, Optional.empty()),
                warnings,
                outcome.profile(),
                Optional.empty(),
                Optional.of(server.identity()));
    }

    /** With {@code --sql-only} on the server's host, the device's counters still show what other programs ask of it. */
    private Optional<Volume> volumeOf(ProbedTable table) throws IOException {
        Optional<ServerProcess> process = server.process();
        if (process.isEmpty()) {
            return Optional.empty();
        }
        String location = server
                .session()
                .rows(
                        "SELECT pg_catalog.pg_tablespace_location(coalesce(nullif(reltablespace, 0), dattablespace)) AS location"
                                + " FROM pg_catalog.pg_class c, pg_catalog.pg_database WHERE c.oid = pg_catalog.to_regclass(?) AND datname = pg_catalog.current_database()",
                        List.of(table.name()))
                .stream()
                .findFirst()
                .flatMap(row -> row.optional("location"))
                .filter(path -> path.startsWith("/"))
                .orElse(server.raw("data_directory"));
        return process.get().pathOutside(Path.of(location)).map(outside -> Volume.holding(outside, SystemFiles.REAL));
    }

    /** None if the server's files are not in sight. */
    static Set<String> tablespacesOnDataDisk(LiveServer server) throws IOException {
        Optional<ServerProcess> process = server.process();
        Function<String, Optional<Volume>> volume = path -> process.flatMap(found -> found.pathOutside(Path.of(path)))
                .map(outside -> Volume.holding(outside, SystemFiles.REAL));
        Optional<Volume> data = volume.apply(server.raw("data_directory"));
        return server.tablespaces().stream()
                .filter(space -> !space.location().isEmpty()
                        && volume.apply(space.location())
                                .filter(own ->
                                        data.filter(own::sharesDeviceWith).isPresent())
                                .isPresent())
                .map(LiveServer.Tablespace::name)
                .collect(Collectors.toSet());
    }

    private Measurement onHost(ServerProcess process, Path data) throws IOException {
        List<Disk> disks = disks(process, data);
        progress.note("the server is on this host. "
                + (disks.size() == 1 ? "Its disk" : "Each of its " + disks.size() + " disks") + " will be read for "
                + request.time().toSeconds() + " s, in bursts with rests as long, "
                + (options.readOnly()
                        ? "directly from its data files; nothing is written"
                        : "after writing a scratch file of up to "
                                + Units.size(request.fileBytes().orElse(Units.GB)))
                + (request.limit().equals(LoadLimit.UNLIMITED)
                        ? ". A burst saturates the disk; --max-iops caps it."
                        : ", within your caps."));
        Probe.Outcome main = probe(disks.getFirst().host());
        warnings.addAll(0, main.warnings());
        List<TablespaceDisk> others = new ArrayList<>();
        for (Disk disk : disks.subList(1, disks.size())) {
            try {
                Probe.Outcome outcome = probe(disk.host());
                outcome.warnings().stream()
                        .filter(warning -> !main.warnings().contains(warning))
                        .forEach(warning ->
                                warnings.add("Tablespace " + disk.tablespaces().getFirst() + ": " + warning));
                others.add(new TablespaceDisk(disk.tablespaces(), disk.host().machine(), outcome.profile()));
            } catch (BadInputException unusable) {
                warnings.add("Tablespace " + disk.tablespaces().getFirst() + " was not measured: "
                        + unusable.getMessage() + ".");
            }
        }
        Machine machine = disks.getFirst().host().machine();
        return new Measurement(
                machine.withMemory(
                        machine.memoryBytes(), disks.getFirst().host().memoryLimitOf(process.pid())),
                warnings,
                main.profile(),
                Optional.of(others),
                Optional.of(server.identity()));
    }

    /** The data directory's comes first. */
    private List<Disk> disks(ServerProcess process, Path data) throws IOException {
        Host dataHost = Host.inspect(data, SystemFiles.REAL);
        Host chosen = options.directory().isEmpty()
                ? dataHost
                : Host.inspect(options.directory().get(), SystemFiles.REAL);
        if (!chosen.volume().sharesDeviceWith(dataHost.volume())) {
            throw new BadInputException(chosen.directory() + " is not on the disk of the server's data directory, "
                    + data + "; leave it out");
        }
        List<Disk> disks = new ArrayList<>(List.of(new Disk(chosen, new ArrayList<>())));
        for (LiveServer.Tablespace tablespace : server.tablespaces().stream()
                .filter(next -> !next.location().isEmpty())
                .toList()) {
            Optional<Path> location = process.pathOutside(Path.of(tablespace.location()));
            if (location.isEmpty()) {
                warnings.add("Tablespace " + tablespace.name() + " was not measured: " + tablespace.location()
                        + " is not in sight.");
                continue;
            }
            Host host = Host.inspect(location.get(), SystemFiles.REAL);
            disks.stream()
                    .filter(disk -> disk.host().volume().sharesDeviceWith(host.volume()))
                    .findFirst()
                    .ifPresentOrElse(
                            disk -> disk.tablespaces().add(tablespace.name()),
                            () -> disks.add(new Disk(host, new ArrayList<>(List.of(tablespace.name())))));
        }
        return disks;
    }

    private Probe.Outcome probe(Host host) throws IOException {
        return Probe.ofFiles(options.readOnly(), request, host, progress).run();
    }
}

package pgahead.cli;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import pgahead.linux.Linux;
import pgahead.postgres.datadir.DataDirectory;
import pgahead.util.BadInputException;
import pgahead.warm.Warm;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** A command that works on a cluster's files, and may also ask its server. */
abstract class ClusterCommand extends Subcommand {
    @Option(
            names = {"-D", "--pgdata"},
            paramLabel = "PGDATA",
            description = "The server's data or configuration directory (default: $PGDATA).")
    private @Nullable Path given;

    @Mixin
    ConnectionOptions connection = new ConnectionOptions();

    final Warm warm() throws IOException {
        DataDirectory data = dataDirectory();
        return new Warm(data, () -> connection.openTo(data, err()));
    }

    final DataDirectory dataDirectory() throws IOException {
        if (!Linux.isSupported()) {
            throw new IOException("this needs Linux on x86-64 or aarch64, to see into the page cache");
        }
        return DataDirectory.at(namedDirectory()
                .orElseThrow(() -> new BadInputException("name the server's data directory with -D, or set PGDATA")));
    }

    final Optional<Path> namedDirectory() {
        return Optional.ofNullable(given)
                .or(() -> Optional.ofNullable(System.getenv("PGDATA"))
                        .filter(usual -> !usual.isEmpty())
                        .map(Path::of));
    }
}

package pgahead.cli;

import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import pgahead.postgres.scratch.Installation;
import pgahead.postgres.settings.Versions;
import pgahead.util.BadInputException;
import picocli.CommandLine.Option;

/** Which PostgreSQL a scratch cluster is made with. */
final class ServerOptions {
    static final List<String> NAMES = List.of("--pg-bin", "--pg-version");

    @Option(
            names = "--pg-bin",
            paramLabel = "DIR",
            description = "The directory with postgres and initdb (default: the newest installed).")
    private @Nullable Path bin;

    @Option(
            names = "--pg-version",
            paramLabel = "N",
            converter = Values.MajorVersion.class,
            description = "Use the installation of this version, " + Versions.RANGE + ".")
    private @Nullable Integer version;

    /** Of this version, if the user has named no other and it is installed. */
    Installation installation(Optional<Integer> preferred) {
        return Installation.findAll(System.getenv()).stream()
                .filter(found -> bin == null && version == null && preferred.equals(Optional.of(found.majorVersion())))
                .findFirst()
                .orElseGet(this::installation);
    }

    boolean isGiven() {
        return bin != null || version != null;
    }

    Installation installation() {
        return Installation.choose(Optional.ofNullable(bin), Optional.ofNullable(version), System.getenv());
    }

    Installation installationOf(int needed) {
        if (version != null && version != needed) {
            throw new BadInputException("--pg-version is " + version + ", and the copy is of PostgreSQL " + needed);
        }
        return Installation.choose(Optional.ofNullable(bin), Optional.of(needed), System.getenv());
    }
}

package pgahead.postgres.scratch;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/** Copying a new cluster takes a fifth of the processor time that making one does. */
final class Templates {
    private static final Map<Installation, Installation> COPYING = new ConcurrentHashMap<>();

    private Templates() {}

    /** The same programs, but for an initdb that takes no options and copies what the real one made once. */
    static Installation copying(Installation real) {
        return COPYING.computeIfAbsent(real, _ -> {
            try {
                return prepare(real);
            } catch (IOException failure) {
                throw new UncheckedIOException(failure);
            }
        });
    }

    private static Installation prepare(Installation real) throws IOException {
        // Never closed: it goes, with all that is beside its data, when the JVM exits.
        Path data = ScratchCluster.create(real, Servers.PARENT).dataDirectory();
        // Each copy gets this line anew.
        Path settings = data.resolve("postgresql.conf");
        Files.writeString(settings, Files.readString(settings).replace("\ninclude '../settings.conf'\n", ""));

        Path bin = Files.createDirectory(data.resolveSibling("bin"));
        Path initdb = Files.writeString(bin.resolve("initdb"), "#!/bin/sh\nexec cp -a '" + data + "/.' \"$2\"\n");
        for (Path path : List.of(bin, initdb)) {
            Files.setPosixFilePermissions(path, PosixFilePermissions.fromString("rwxr-xr-x"));
        }
        try (Stream<Path> programs = Files.list(real.bin())) {
            for (Path program :
                    programs.filter(next -> !next.endsWith("initdb")).toList()) {
                Files.createSymbolicLink(bin.resolve(program.getFileName()), program);
            }
        }
        return new Installation(bin, real.majorVersion());
    }
}

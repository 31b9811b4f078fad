package pgahead.postgres.scratch;

import java.io.IOException;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import pgahead.host.Mount;
import pgahead.host.SystemFiles;
import pgahead.postgres.datadir.DataDirectory;
import pgahead.util.BadInputException;
import pgahead.util.InputFiles;
import pgahead.util.ShellWord;

/** Finds the files that a copy shares with another directory: by a hard link, a symbolic link or a bind mount. */
final class CopyFiles extends SimpleFileVisitor<Path> {
    /** A file with several names, and how many of those have not been seen in the copy. */
    private record Linked(Path name, int namesElsewhere) {}

    /** What the copy's server at most reads, at the top of its directory. */
    private static final Pattern NEVER_WRITTEN = Pattern.compile("(pg_)?log|conf\\.d|[^/]+\\.(conf|crt|crl|key|pem)");

    private final Path copy;
    private final Map<Object, Linked> hardLinks = new LinkedHashMap<>();
    private Optional<Path> linkOut = Optional.empty();

    private CopyFiles(Path copy) {
        this.copy = copy;
    }

    static void requireOwn(DataDirectory data) throws IOException {
        Path copy = data.path();
        requireNoBindMount(data);
        CopyFiles files = new CopyFiles(copy);
        Files.walkFileTree(copy, files);
        Optional<Linked> shared = files.hardLinks.values().stream().findFirst();
        if (shared.isPresent()) {
            throw new BadInputException(shared.get().name()
                    + " is a hard link to a file outside the copy, as cp -al, rsync --link-dest and pg_upgrade --link make,"
                    + " so writing to it would change the original. Make a true copy: " + copyCommand(copy));
        }
        if (files.linkOut.isPresent()) {
            throw leadsOut(copy, files.linkOut.get());
        }
    }

    /** Takes no space where the file system can share blocks. */
    static String copyCommand(Path directory) {
        return "cp -a --reflink=auto " + ShellWord.of(directory) + " NEW";
    }

    @Override
    public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) throws IOException {
        if (NEVER_WRITTEN.matcher(copy.relativize(file).toString()).matches()) {
            return FileVisitResult.CONTINUE;
        }
        if (attributes.isSymbolicLink()) {
            if (linkOut.isEmpty() && !(Files.exists(file) && file.toRealPath().startsWith(copy))) {
                linkOut = Optional.of(file);
            }
        } else {
            int names = (int) Files.getAttribute(file, "unix:nlink", LinkOption.NOFOLLOW_LINKS);
            Linked seen = hardLinks.getOrDefault(attributes.fileKey(), new Linked(file, names));
            if (seen.namesElsewhere() > 1) {
                hardLinks.put(attributes.fileKey(), new Linked(seen.name(), seen.namesElsewhere() - 1));
            } else {
                hardLinks.remove(attributes.fileKey());
            }
        }
        return FileVisitResult.CONTINUE;
    }

    @Override
    public FileVisitResult visitFileFailed(Path file, IOException failure) {
        if (file.endsWith("lost+found")) {
            return FileVisitResult.CONTINUE;
        }
        throw InputFiles.unreadable(file, failure);
    }

    /** The remedy makes a new directory, since a link that is changed in the original would break that. */
    private static BadInputException leadsOut(Path copy, Path link) throws IOException {
        Path inNew = Path.of("NEW").resolve(copy.relativize(link));
        return new BadInputException(link + " leads out of the copy, to " + Files.readSymbolicLink(link)
                + (Files.exists(link)
                        ? ", which the original may be using. cp -aL --reflink=auto DIR NEW makes a copy that holds what the links lead to;"
                                + " as DIR give the stopped original, or this directory if that place was made for it"
                        : ", which does not exist here. In a new copy (" + copyCommand(copy)
                                + "), put what belongs there in place of the link " + inNew));
    }

    /**
     * A disk that is mounted at or in the copy is fine, unless the same directory can be seen in another place. A mount further up
     * is common and harmless, unless the other place is where a server was started.
     */
    private static void requireNoBindMount(DataDirectory data) throws IOException {
        Path copy = data.path();
        for (Path point : Mount.pointsIn(copy, SystemFiles.REAL)) {
            Optional<Path> other = Mount.pathsOutside(
                            point, ProcessHandle.current().pid(), SystemFiles.REAL)
                    .filter(path -> !path.startsWith(copy) && DataDirectory.isSame(path, point))
                    .findFirst();
            if (other.isPresent()
                    && !NEVER_WRITTEN.matcher(copy.relativize(point).toString()).matches()) {
                throw mounted(copy, point, other.get());
            }
        }
        for (Path home : data.recordedLocations()) {
            if (data.isAt(home) && !home.toRealPath().equals(copy)) {
                throw mounted(copy, copy, home);
            }
        }
    }

    private static BadInputException mounted(Path copy, Path point, Path other) {
        return new BadInputException(point + " is " + other
                + " under another name, by a bind mount, so writing to it could change the original. Make a true copy: "
                + copyCommand(copy));
    }
}

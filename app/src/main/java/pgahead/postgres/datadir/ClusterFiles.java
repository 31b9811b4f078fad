package pgahead.postgres.datadir;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import pgahead.postgres.settings.Versions;
import pgahead.util.Io;
import pgahead.wal.Fork;

/** Where a cluster keeps its relations. */
public record ClusterFiles(Path dataDirectory, int version, long catalogVersion, int blocksPerFile) {
    private static final Pattern DATABASE_AND_NAME = Pattern.compile("/(\\d{1,10})/([^/]+)$");

    public static ClusterFiles of(DataDirectory data) throws IOException {
        Versions.requireKnown(data.version(), data.path().toString());
        ControlFile control = data.control();
        return new ClusterFiles(data.path(), data.version(), control.catalogVersion(), control.blocksPerFile());
    }

    /** The name and database at the end of a path, in each tablespace, since a path with its links resolved does not say which. */
    List<RelationFile> filesThatMayBe(String path) throws IOException {
        Matcher end = DATABASE_AND_NAME.matcher(path);
        return end.find()
                ? tablespaces().stream()
                        .flatMap(tablespace ->
                                RelationFile.named(tablespace, Long.parseLong(end.group(1)), end.group(2)).stream())
                        .toList()
                : List.of();
    }

    /** The file that holds a block of a relation's main fork. */
    public RelationFile fileOf(RelationFile relation, long block) {
        return relation.with(Fork.MAIN, (int) (block / blocksPerFile));
    }

    public Path pathOf(RelationFile file) {
        return directoryOf(file.tablespace(), file.database()).resolve(file.name());
    }

    /** Every relation's files, in order. One directory's names are in memory at a time. */
    public void forEach(Io.Consumer<RelationFile> visitor) throws IOException {

        visitDirectory(RelationFile.GLOBAL_TABLESPACE, 0, visitor);
        for (long tablespace : tablespaces()) {
            for (long database : numbersIn(directoryOf(tablespace))) {
                visitDirectory(tablespace, database, visitor);
            }
        }
    }

    /** Where each database has its catalog. */
    public Map<Long, Long> tablespacesByDatabase() throws IOException {
        Map<Long, Long> found = new HashMap<>();
        for (long tablespace : tablespaces()) {
            for (long database : numbersIn(directoryOf(tablespace))) {
                if (Files.isRegularFile(fileMapOf(tablespace, database))) {
                    found.put(database, tablespace);
                }
            }
        }
        return found;
    }

    /** Names the files of the catalogs that {@code pg_class} cannot, itself among them. */
    public Path fileMapOf(long tablespace, long database) {
        return directoryOf(tablespace, database).resolve("pg_filenode.map");
    }

    /** The files that one relation has now. */
    public List<RelationFile> filesOf(RelationFile relation) {
        return Stream.of(Fork.values())
                .map(fork -> relation.with(fork, 0))
                .flatMap(first -> first.segmentsIn(directoryOf(first.tablespace(), first.database())))
                .toList();
    }

    public List<Path> pathsOf(RelationFile relation) {
        return filesOf(relation).stream().map(this::pathOf).toList();
    }

    private List<Long> tablespaces() throws IOException {
        return Stream.concat(
                        Stream.of(RelationFile.DEFAULT_TABLESPACE),
                        numbersIn(dataDirectory.resolve("pg_tblspc")).stream())
                .toList();
    }

    private void visitDirectory(long tablespace, long database, Io.Consumer<RelationFile> visitor) throws IOException {
        List<RelationFile> files = namesIn(directoryOf(tablespace, database)).stream()
                .flatMap(name -> RelationFile.named(tablespace, database, name).stream())
                .sorted()
                .toList();
        for (RelationFile file : files) {
            visitor.accept(file);
        }
    }

    private Path directoryOf(long tablespace, long database) {
        return tablespace == RelationFile.GLOBAL_TABLESPACE
                ? dataDirectory.resolve("global")
                : directoryOf(tablespace).resolve(String.valueOf(database));
    }

    private Path directoryOf(long tablespace) {
        return dataDirectory.resolve(
                tablespace == RelationFile.DEFAULT_TABLESPACE
                        ? "base"
                        : "pg_tblspc/" + tablespace + "/PG_" + version + "_" + catalogVersion);
    }

    private static List<Long> numbersIn(Path directory) throws IOException {
        return namesIn(directory).stream()
                .filter(name -> name.matches("[1-9]\\d{0,9}"))
                .map(Long::valueOf)
                .sorted()
                .toList();
    }

    /** None if it has just been dropped. */
    private static List<String> namesIn(Path directory) throws IOException {
        List<String> names = new ArrayList<>();
        try (DirectoryStream<Path> entries = Files.newDirectoryStream(directory)) {
            entries.forEach(entry -> names.add(String.valueOf(entry.getFileName())));
        } catch (NoSuchFileException dropped) {
            return List.of();
        }
        return names;
    }
}

package pgahead.postgres.datadir;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import pgahead.wal.Fork;

/**
 * One of a relation's files, named by numbers alone, so that it cannot lie outside its cluster.
 *
 * @param segment which gigabyte of the fork, from 0
 */
public record RelationFile(long tablespace, long database, long fileNumber, Fork fork, int segment)
        implements Comparable<RelationFile> {
    public static final long DEFAULT_TABLESPACE = 1663;
    public static final long GLOBAL_TABLESPACE = 1664;
    public static final long FIRST_USER_OID = 16_384;

    private static final Pattern NAME = Pattern.compile("([1-9]\\d{0,9})(?:_(fsm|vm|init))?(?:\\.([1-9]\\d{0,5}))?");
    private static final long MAX_OID = 0xFFFF_FFFFL;
    private static final Comparator<RelationFile> ORDER = Comparator.comparingLong(RelationFile::tablespace)
            .thenComparingLong(RelationFile::database)
            .thenComparingLong(RelationFile::fileNumber)
            .thenComparing(RelationFile::fork)
            .thenComparingInt(RelationFile::segment);

    /** Empty for other files, those of temporary tables included. */
    public static Optional<RelationFile> named(long tablespace, long database, String name) {
        Matcher parts = NAME.matcher(name);
        if (!parts.matches() || Long.parseLong(parts.group(1)) > MAX_OID) {
            return Optional.empty();
        }
        return Optional.of(new RelationFile(
                tablespace,
                database,
                Long.parseLong(parts.group(1)),
                parts.group(2) == null ? Fork.MAIN : Fork.valueOf(parts.group(2).toUpperCase(Locale.ROOT)),
                parts.group(3) == null ? 0 : Integer.parseInt(parts.group(3))));
    }

    public String name() {
        return fileNumber + (fork == Fork.MAIN ? "" : "_" + forkName(fork)) + (segment == 0 ? "" : "." + segment);
    }

    public static String forkName(Fork fork) {
        return fork.name().toLowerCase(Locale.ROOT);
    }

    /** The segments that this fork has in a directory, in order. */
    public Stream<RelationFile> segmentsIn(Path directory) {
        return Stream.iterate(0, next -> next + 1)
                .map(next -> with(fork, next))
                .takeWhile(file -> Files.exists(directory.resolve(file.name())));
    }

    /** A catalog that has been rewritten no longer looks like one. */
    public boolean looksLikeCatalog() {
        return fileNumber < FIRST_USER_OID;
    }

    /** The first file of the same relation, which stands for it. */
    public RelationFile relation() {
        return with(Fork.MAIN, 0);
    }

    /** Another file of the same relation. */
    public RelationFile with(Fork otherFork, int otherSegment) {
        return new RelationFile(tablespace, database, fileNumber, otherFork, otherSegment);
    }

    /** The relation, as {@code pg_waldump} names it. */
    public String locator() {
        return tablespace + "/" + database + "/" + fileNumber;
    }

    /** Spelled out, because the generated ones are slow without the optimising compiler, and each prefetched page takes several. */
    @Override
    public boolean equals(@Nullable Object object) {
        return object instanceof RelationFile other
                && fileNumber == other.fileNumber
                && database == other.database
                && tablespace == other.tablespace
                && fork == other.fork
                && segment == other.segment;
    }

    @Override
    public int hashCode() {
        return (int) (((database * 31 + fileNumber) * 31 + segment) * 31 + fork.hashCode());
    }

    @Override
    public int compareTo(RelationFile other) {
        return ORDER.compare(this, other);
    }
}

package pgahead.postgres.live;

import java.util.Optional;
import java.util.OptionalLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import pgahead.postgres.datadir.RelationFile;
import pgahead.wal.Fork;

/**
 * What a row of {@code pg_aios} reads, by its {@code target_desc}.
 *
 * @param block the first; empty for other forks than the main one, and for temporary and shared relations
 */
public record AioTarget(RelationFile relation, OptionalLong block) {
    /** The rest of a description is in the server's language, and has the block's number before or after this. */
    private static final Pattern PATH = Pattern.compile(
            "(?:(?:base|pg_tblspc/(?<tablespace>\\d{1,10})/[^/]+)/(?<database>\\d{1,10})|global)/(?<temporary>t\\d+_)?(?<file>\\d{1,10})(?<fork>_[a-z]+)?");

    private static final Pattern BLOCK = Pattern.compile("\\d{1,10}");

    public static Optional<AioTarget> in(String description) {
        Matcher path = PATH.matcher(description);
        if (!path.find()) {
            return Optional.empty();
        }
        long database = number(path, "database", 0);
        long tablespace = number(
                path, "tablespace", database == 0 ? RelationFile.GLOBAL_TABLESPACE : RelationFile.DEFAULT_TABLESPACE);
        Matcher block = BLOCK.matcher(description.replace(path.group(), ""));
        boolean plain = database != 0 && path.group("temporary") == null && path.group("fork") == null && block.find();
        return Optional.of(new AioTarget(
                new RelationFile(tablespace, database, number(path, "file", 0), Fork.MAIN, 0),
                plain ? OptionalLong.of(Long.parseLong(block.group())) : OptionalLong.empty()));
    }

    private static long number(Matcher path, String group, long absent) {
        return path.group(group) == null ? absent : Long.parseLong(path.group(group));
    }
}

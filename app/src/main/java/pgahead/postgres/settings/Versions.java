package pgahead.postgres.settings;

import pgahead.util.BadInputException;

/** The major versions that pgahead knows. {@link Feature} and {@link Setting} hold what differs between them. */
public final class Versions {
    public static final int OLDEST = 13;
    public static final int NEWEST = 19;
    public static final String RANGE = OLDEST + " to " + NEWEST;

    private Versions() {}

    public static boolean isKnown(int version) {
        return version >= OLDEST && version <= NEWEST;
    }

    /** A newer version is never taken for the newest known one: a setting that it has dropped would stop it from starting. */
    public static void requireKnown(int version, String where) {
        if (!isKnown(version)) {
            throw new BadInputException(where + " has PostgreSQL " + version + ", and this pgahead knows " + RANGE
                    + (version > NEWEST ? "; use a newer pgahead" : ""));
        }
    }
}

package pgahead.testkit;

/** How many seeded cases a test tries. */
public final class Tries {
    private static final int QUICK_SHARE = 5;

    private Tries() {}

    /** All of them, but under {@code ./check quick} only a fifth. */
    public static int of(int all) {
        return Boolean.getBoolean("quick") ? Math.ceilDiv(all, QUICK_SHARE) : all;
    }
}

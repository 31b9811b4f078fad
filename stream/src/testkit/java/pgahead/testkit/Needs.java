package pgahead.testkit;

import static org.junit.jupiter.api.Assertions.fail;
import static org.junit.jupiter.api.Assumptions.abort;

/** Skips a test that this machine cannot run, saying why. In CI nothing may be skipped, so there it fails instead. */
public final class Needs {
    private Needs() {}

    public static void that(boolean available, String what) {
        if (available) {
            return;
        }
        if (System.getenv("CI") != null) {
            fail("this test needs " + what);
        }
        abort("needs " + what);
    }
}

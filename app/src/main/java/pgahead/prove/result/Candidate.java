package pgahead.prove.result;

import java.util.Optional;
import pgahead.postgres.settings.Setting;
import pgahead.postgres.settings.Settings;
import pgahead.tune.profile.StorageProfile;

/** Settings with the name under which they are reported. */
public record Candidate(String name, Settings settings) {
    public static final String DEFAULT = "default";
    public static final String RULE_OF_THUMB = "rule-of-thumb";
    public static final String ADVISED = "advised";
    /** What the search made of the advice. */
    public static final String MEASURED = "measured";

    public static final String IO_URING = "io_uring";

    /** pgtune asks what kind of disk it is, and an owner of one this slow would say that it spins. */
    private static final double SPINNING_READ_US = 3000;

    /** pgtune's values for the settings at hand. Like tune, it gives effective_cache_size three quarters of memory. */
    public static Settings ruleOfThumb(Settings current, Optional<Settings> advised, Optional<StorageProfile> storage) {
        boolean spinning = storage.filter(profile -> profile.randomReadUs() >= SPINNING_READ_US)
                .isPresent();
        return current.with(Setting.RANDOM_PAGE_COST, spinning ? "4" : "1.1")
                .with(Setting.EFFECTIVE_IO_CONCURRENCY, spinning ? 2 : 200)
                .with(Setting.IO_METHOD, IO_URING)
                .with(Setting.EFFECTIVE_CACHE_SIZE, advised.orElse(current).get(Setting.EFFECTIVE_CACHE_SIZE));
    }
}

package pgahead.postgres.settings;

import java.util.List;

/** The settings that can hold one query to a plan. */
public final class PinSettings {
    public static final String PLAN_CACHE_MODE = "plan_cache_mode";
    public static final List<String> PLAN_CACHE_MODES = List.of("force_generic_plan", "force_custom_plan");
    public static final List<String> METHODS = List.of(
            "enable_indexscan",
            "enable_seqscan",
            "enable_bitmapscan",
            "enable_nestloop",
            "enable_hashjoin",
            "enable_mergejoin");

    private PinSettings() {}

    /** A pin may come from a file, and goes into SQL. */
    public static void requireValid(String name, String value) {
        boolean isValid = METHODS.contains(name)
                ? List.of("on", "off").contains(value)
                : name.equals(PLAN_CACHE_MODE)
                        ? PLAN_CACHE_MODES.contains(value)
                        : Setting.named(name)
                                .filter(Setting::isPerSession)
                                .flatMap(setting -> SettingValues.canonical(setting, value))
                                .isPresent();
        if (!isValid) {
            throw new IllegalArgumentException("'" + value + "' is not a value with which " + name + " pins a plan");
        }
    }

    public static boolean isOne(String name) {
        return METHODS.contains(name)
                || name.equals(PLAN_CACHE_MODE)
                || Setting.named(name).filter(Setting::isPerSession).isPresent();
    }

    /** Whether it acts only while a plan is made, so that advice or a hint can stand for it. */
    public static boolean isForPlanner(String name) {
        return METHODS.contains(name)
                || name.equals(Setting.RANDOM_PAGE_COST.settingName())
                || name.equals(Setting.EFFECTIVE_CACHE_SIZE.settingName());
    }
}

package pgahead.benchmarks;

import java.util.Map;
import java.util.Optional;
import pgahead.postgres.settings.Setting;
import pgahead.postgres.settings.Settings;
import pgahead.util.Units;
import tools.jackson.databind.JsonNode;

/** The sets of server settings that are compared, by name. */
final class Contestants {
    static final String DEFAULTS = "defaults";

    private Contestants() {}

    /** The defaults, changed as a result of tune or prove advises. */
    static Settings following(JsonNode result, Settings defaults) {
        Settings settings = defaults;
        for (JsonNode advice : result.path("advice")) {
            Optional<Setting> setting = Setting.named(advice.path("name").asString());
            settings = setting.isEmpty()
                    ? settings
                    : settings.with(setting.get(), advice.path("value").asString());
        }
        return settings;
    }

    static void print(Map<String, Settings> contestants) {
        contestants.forEach((name, settings) -> System.out.println(Units.format("%-8s %s", name, settings.byName())));
    }

    /** A speed of 2 is twice that of the defaults. */
    static String relative(double speed) {
        return speed == 1
                ? "the same"
                : speed > 1 ? Units.format("%.2f× faster", speed) : Units.format("%.2f× slower", 1 / speed);
    }
}

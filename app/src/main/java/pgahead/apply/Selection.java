package pgahead.apply;

import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import pgahead.postgres.settings.Setting;
import pgahead.util.BadInputException;

/**
 * The part of a result that the user asked for.
 *
 * @param only empty for all settings
 */
public record Selection(Set<Setting> only, Set<Setting> skip, boolean noRestart) {
    public static Selection of(List<String> only, List<String> skip, boolean noRestart) {
        return new Selection(settings("--only", only), settings("--skip", skip), noRestart);
    }

    public boolean isEverything() {
        return only.isEmpty() && skip.isEmpty() && !noRestart;
    }

    /** Why a change to this setting is left out, if it is. */
    Optional<String> objection(Setting setting) {
        if (skip.contains(setting)) {
            return Optional.of("--skip names it");
        }
        if (!only.isEmpty() && !only.contains(setting)) {
            return Optional.of("--only does not name it");
        }
        return noRestart && setting.needsRestart() ? Optional.of("it needs a restart") : Optional.empty();
    }

    private static Set<Setting> settings(String option, List<String> lists) {
        return lists.stream()
                .flatMap(list -> Stream.of(list.strip().split("\\s*,\\s*|\\s+", -1)))
                .map(name -> Setting.named(name.toLowerCase(Locale.ROOT))
                        .orElseThrow(() -> new BadInputException(option + " names '" + name
                                + "', which is not a setting that pgahead changes; those are "
                                + Stream.of(Setting.values())
                                        .map(Setting::settingName)
                                        .collect(Collectors.joining(", ")))))
                .collect(Collectors.toSet());
    }
}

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
 * The part of a result that the user asked for, by the settings' names and {@link #PINS}.
 *
 * @param only empty for all
 */
public record Selection(Set<String> only, Set<String> skip, boolean noRestart) {
    static final String PINS = "pins";

    public static Selection of(List<String> only, List<String> skip, boolean noRestart) {
        return new Selection(names("--only", only), names("--skip", skip), noRestart);
    }

    public boolean isEverything() {
        return only.isEmpty() && skip.isEmpty() && !noRestart;
    }

    /** Why a change to this setting is left out, if it is. */
    Optional<String> objection(Setting setting) {
        return objection(setting.settingName())
                .or(() -> Optional.of("it needs a restart").filter(_ -> noRestart && setting.needsRestart()));
    }

    Optional<String> objection(String name) {
        return skip.contains(name)
                ? Optional.of("--skip names it")
                : Optional.of("--only does not name it").filter(_ -> !only.isEmpty() && !only.contains(name));
    }

    private static Set<String> names(String option, List<String> lists) {
        List<String> known = Stream.concat(Stream.of(Setting.values()).map(Setting::settingName), Stream.of(PINS))
                .toList();
        return lists.stream()
                .flatMap(list -> Stream.of(list.strip().split("\\s*,\\s*|\\s+", -1)))
                .map(name -> Optional.of(name.toLowerCase(Locale.ROOT))
                        .filter(known::contains)
                        .orElseThrow(() -> new BadInputException(option + " names '" + name
                                + "', which is not a setting that pgahead changes; those are "
                                + String.join(", ", known))))
                .collect(Collectors.toSet());
    }
}

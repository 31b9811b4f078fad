package pgahead.postgres.settings;

import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A value for each setting that a candidate decides.
 *
 * @param pin what one query has beyond those, by name. It holds over the application's own settings too
 * @param followed whether {@code index follow} runs meanwhile
 */
public record Settings(Map<Setting, String> values, Map<String, String> pin, boolean followed) {
    public static final Settings NONE = new Settings(Map.of());

    public Settings {
        values = Collections.unmodifiableMap(new TreeMap<>(values));
        pin = Collections.unmodifiableMap(new TreeMap<>(pin));
    }

    public Settings(Map<Setting, String> values) {
        this(values, Map.of(), false);
    }

    public Settings pinned(Map<String, String> byName) {
        return new Settings(values, byName, followed);
    }

    public Settings followed(boolean isFollowed) {
        return new Settings(values, pin, isFollowed);
    }

    public static Settings defaults(int version) {
        return of(version, setting -> setting.defaultIn(version));
    }

    /** All that the version has and that bear on queries. */
    public static Settings of(int version, Function<Setting, String> valueOf) {
        return new Settings(Stream.of(Setting.values())
                .filter(setting -> setting.existsIn(version) && !setting.isForRecovery())
                .collect(Collectors.toMap(setting -> setting, valueOf)));
    }

    public boolean has(Setting setting) {
        return values.containsKey(setting);
    }

    public String get(Setting setting) {
        return Objects.requireNonNull(values.get(setting), setting.settingName());
    }

    /** Unchanged if this has no such setting, so that callers need not ask for the version. */
    public Settings with(Setting setting, Object value) {
        Map<Setting, String> changed = new HashMap<>(values);
        changed.replace(setting, value.toString());
        return new Settings(changed, pin, followed);
    }

    public Settings following(List<Advice> advice) {
        Settings result = this;
        for (Advice next : advice) {
            Optional<Setting> setting = next.setting().filter(_ -> next.scope() == Advice.Scope.SERVER);
            result = setting.isPresent() ? result.with(setting.get(), next.value()) : result;
        }
        return result;
    }

    public Settings only(Predicate<Setting> wanted) {
        Map<Setting, String> kept = new HashMap<>(values);
        kept.keySet().removeIf(wanted.negate());
        return new Settings(kept, pin, followed);
    }

    public Map<String, String> byName() {
        Map<String, String> named = new LinkedHashMap<>();
        values.forEach((setting, value) -> named.put(setting.settingName(), value));
        return named;
    }
}

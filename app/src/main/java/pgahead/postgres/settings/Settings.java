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

/** A value for each setting that a candidate decides. */
public record Settings(Map<Setting, String> values) {
    public Settings {
        values = Collections.unmodifiableMap(new TreeMap<>(values));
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
        return new Settings(changed);
    }

    public Settings following(List<Advice> advice) {
        Settings followed = this;
        for (Advice next : advice) {
            Optional<Setting> setting = next.setting().filter(_ -> next.scope() == Advice.Scope.SERVER);
            followed = setting.isPresent() ? followed.with(setting.get(), next.value()) : followed;
        }
        return followed;
    }

    public Settings only(Predicate<Setting> wanted) {
        Map<Setting, String> kept = new HashMap<>(values);
        kept.keySet().removeIf(wanted.negate());
        return new Settings(kept);
    }

    public Map<String, String> byName() {
        Map<String, String> named = new LinkedHashMap<>();
        values.forEach((setting, value) -> named.put(setting.settingName(), value));
        return named;
    }
}

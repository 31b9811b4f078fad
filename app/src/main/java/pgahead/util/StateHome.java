package pgahead.util;

import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;

/** Where pgahead keeps what it must remember for a user. */
public final class StateHome {
    private StateHome() {}

    public static Path of(Map<String, String> environment) {
        return Optional.ofNullable(environment.get("XDG_STATE_HOME"))
                .filter(path -> path.startsWith("/"))
                .map(Path::of)
                .orElse(Path.of(
                        environment.getOrDefault("HOME", System.getProperty("user.home", "/")), ".local", "state"))
                .resolve("pgahead");
    }
}

package pgahead.apply;

import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import pgahead.postgres.live.LiveServer;
import pgahead.postgres.live.ServerSetting;

/** Edits to the configuration files that the server has not taken up, and that any reload would activate. */
final class PendingEdits {
    /** Values of these can hold passwords. */
    private static final String SECRET = ".*(conninfo|command|password|passphrase|secret|key|\\.).*";

    private PendingEdits() {}

    /** Throws if the files have an error, with which the server would not start again. */
    static List<String> on(LiveServer server, List<LiveStore.FileEntry> entries) throws IOException {
        Map<String, LiveStore.FileEntry> last = new LinkedHashMap<>();
        for (LiveStore.FileEntry entry : entries) {
            // The server gives the same complaint for a wrong value and for one that merely needs a restart.
            boolean awaitsRestart = entry.problem().contains("restart")
                    || server.setting(entry.name())
                            .filter(setting -> setting.needsRestart()
                                    && (setting.accepts(entry.value().toLowerCase(Locale.ROOT))
                                            || List.of("string", "bool").contains(setting.type())))
                            .isPresent();
            if (!entry.problem().isEmpty() && !awaitsRestart) {
                throw new IOException("the server's configuration has an error, and nothing was changed: "
                        + entry.file() + ":" + entry.line() + ": " + entry.problem() + "; mend that first");
            }
            last.put(entry.name(), entry);
        }
        List<String> edits = new ArrayList<>();
        for (ServerSetting setting : server.allSettings().stream()
                .filter(ServerSetting::followsFiles)
                .toList()) {
            LiveStore.FileEntry entry = last.get(setting.name());
            String when = setting.needsRestart() ? ", at the next restart" : "";
            if (entry == null && setting.origin().equals("configuration file")) {
                edits.add(setting.name() + ": back to its default" + when);
            } else if (entry != null && !setting.is(entry.value()) && !isShownOtherwise(setting)) {
                edits.add(setting.name()
                        + (setting.name().matches(SECRET)
                                ? " changes"
                                : ": " + setting.value() + " -> " + entry.value())
                        + when + " (" + entry.file() + ":" + entry.line() + ")");
            }
        }
        return edits;
    }

    /** The server hides these while they are unused, or shows what it made of -1. */
    private static boolean isShownOtherwise(ServerSetting setting) {
        return setting.raw().equals("(disabled)")
                || (setting.needsRestart()
                        && !setting.pendingRestart()
                        && setting.builtIn().matches("-1|0"));
    }
}

package pgahead.history;

import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import pgahead.postgres.live.LiveServer;
import pgahead.postgres.live.ServerRun;
import pgahead.postgres.live.ServerSetting;

/**
 * What events are found by. It is stored, so that what changed while the agent was not running is found too.
 *
 * @param settings those that the server's files or command line give
 * @param texts those of them that hold text
 */
record ServerState(ServerRun run, boolean standby, Map<String, String> settings, Set<String> texts) {
    private static final Set<String> GIVEN = Set.of("configuration file", "command line", "environment variable");

    /** A stored text's value. */
    private static final String WITHHELD = "\0";

    static ServerState of(ServerRun run, LiveServer server) throws IOException {
        List<ServerSetting> given = server.allSettings().stream()
                .filter(setting -> GIVEN.contains(setting.origin()))
                .toList();
        return new ServerState(
                run,
                server.isStandby(),
                given.stream().collect(Collectors.toMap(ServerSetting::name, ServerSetting::value)),
                given.stream()
                        .filter(setting -> setting.type().equals("string"))
                        .map(ServerSetting::name)
                        .collect(Collectors.toSet()));
    }

    /** Commands and connection strings hold passwords. */
    ServerState withoutTexts() {
        return new ServerState(
                run,
                standby,
                Map.copyOf(Maps.transformEntries(settings, (name, value) -> texts.contains(name) ? WITHHELD : value)),
                texts);
    }

    List<Event> eventsSince(ServerState earlier, Instant now) {
        List<Event> events = new ArrayList<>();
        if (!run.started().equals(earlier.run.started())) {
            events.add(Event.of(run.started(), Event.Kind.RESTART));
        } else if (!run.equals(earlier.run)) {
            events.add(Event.of(run.began(), Event.Kind.CRASH));
        }
        if (standby != earlier.standby) {
            events.add(Event.of(now, standby ? Event.Kind.BECAME_STANDBY : Event.Kind.PROMOTION));
        }
        for (String name : new TreeSet<>(Sets.union(settings.keySet(), earlier.settings.keySet()))) {
            Optional<String> before = Optional.ofNullable(earlier.settings.get(name));
            Optional<String> after = Optional.ofNullable(settings.get(name));
            boolean isText = texts.contains(name) || earlier.texts.contains(name);
            if (!before.equals(after) && !(before.equals(Optional.of(WITHHELD)) && after.isPresent())) {
                events.add(Event.of(
                        now, new Event.Setting(name, before.filter(_ -> !isText), after.filter(_ -> !isText))));
            }
        }
        return events;
    }
}

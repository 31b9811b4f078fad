package pgahead.apply;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import pgahead.postgres.live.LiveServer;
import pgahead.postgres.testbed.StoredPin;
import pgahead.prove.result.Pin;

/** What it takes to store a proof's pins on a server. */
record PinChanges(LiveServer server, Consumer<String> notes) {
    /** A pin that is not there yet, or not whole. */
    record Planned(SavedAdvice.PinnedQuery query, List<Change> changes) {}

    List<Planned> of(List<SavedAdvice.PinnedQuery> queries) throws IOException {
        PinStore store = new PinStore(server.session());
        Set<Change> known = new HashSet<>();
        List<Planned> planned = new ArrayList<>();
        for (SavedAdvice.PinnedQuery query : queries) {
            Pin pin = query.pin().orElseThrow();
            Optional<String> obstacle = pin.stored().isEmpty()
                    ? Optional.of("only the application can set it")
                    : obstacle(pin.stored().get(), store);
            if (obstacle.isPresent()) {
                notes.accept("The pin of " + query.name() + " is left out, since " + obstacle.get() + "."
                        + (pin.keepsPlan() ? " Without it, the new settings make that query slower." : "")
                        + " In its transaction it needs: "
                        + pin.settings().entrySet().stream()
                                .map(setting -> "SET LOCAL " + setting.getKey() + " = '" + setting.getValue() + "';")
                                .collect(Collectors.joining(" ")));
                continue;
            }
            List<Change> changes = changesFor(pin, pin.stored().orElseThrow(), store).stream()
                    .filter(change -> !change.before().equals(Optional.of(change.after())) && known.add(change))
                    .toList();
            if (!changes.isEmpty()) {
                planned.add(new Planned(query, changes));
            }
        }
        return planned;
    }

    private Optional<String> obstacle(StoredPin stored, PinStore store) throws IOException {
        if (!stored.database().equals(store.database())) {
            return Optional.of("it is for the database " + stored.database() + ", which -d must name");
        }
        if (server.isStandby()) {
            return Optional.of("a standby cannot store it");
        }
        return switch (stored.form()) {
            case PG_STASH_ADVICE ->
                Optional.of("this server does not preload pg_plan_advice and pg_stash_advice")
                        .filter(_ -> server.setting(Change.STASH_SETTING).isEmpty());
            case PG_HINT_PLAN ->
                Optional.of("this server does not preload pg_hint_plan")
                        .filter(_ -> server.setting(Change.HINT_SETTING).isEmpty());
            case FUNCTION, ROLE -> Optional.empty();
        };
    }

    private List<Change> changesFor(Pin pin, StoredPin stored, PinStore store) throws IOException {
        List<Change> changes = new ArrayList<>();
        Map<String, String> byQueryId = stored.queryIds().stream()
                .collect(Collectors.toMap(id -> id, _ -> stored.text(), (first, _) -> first, TreeMap::new));
        switch (stored.form()) {
            case PG_STASH_ADVICE -> {
                String inUse = server.raw(Change.STASH_SETTING);
                add(changes, store, Change.Kind.EXTENSION, "", Map.of(Change.STASH_EXTENSION, "installed"));
                add(changes, store, Change.Kind.STASH, inUse.isEmpty() ? PinStore.OWN_STASH : inUse, byQueryId);
                add(
                        changes,
                        store,
                        Change.Kind.DATABASE,
                        "",
                        inUse.isEmpty() ? Map.of(Change.STASH_SETTING, PinStore.OWN_STASH) : Map.of());
            }
            case PG_HINT_PLAN -> {
                add(changes, store, Change.Kind.HINTS, "", byQueryId);
                add(
                        changes,
                        store,
                        Change.Kind.DATABASE,
                        "",
                        server.raw(Change.HINT_SETTING).equals("on") ? Map.of() : Map.of(Change.HINT_SETTING, "on"));
            }
            case FUNCTION -> add(changes, store, Change.Kind.FUNCTION, stored.target(), pin.settings());
            case ROLE -> add(changes, store, Change.Kind.ROLE, stored.target(), pin.settings());
        }
        return changes;
    }

    private static void add(
            List<Change> changes, PinStore store, Change.Kind kind, String target, Map<String, String> values)
            throws IOException {
        Change.Place place = new Change.Place(kind, store.database(), target);
        for (Map.Entry<String, String> value : values.entrySet()) {
            changes.add(new Change(
                    value.getKey(),
                    Optional.empty(),
                    Optional.of(place),
                    store.read(value.getKey(), place),
                    value.getValue()));
        }
    }
}

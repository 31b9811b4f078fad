package pgahead.apply;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import pgahead.postgres.live.IoUringTrial;
import pgahead.postgres.live.LiveServer;
import pgahead.postgres.live.Manager;
import pgahead.postgres.live.ServerSetting;
import pgahead.postgres.live.SettingOverride;
import pgahead.postgres.settings.Advice;
import pgahead.postgres.settings.InForce;
import pgahead.postgres.settings.SettingValues;
import pgahead.util.BadInputException;

/**
 * What applying a result would do to a server.
 *
 * @param changes the pins' come first, since they guard against the others
 * @param from for each change that is no pin's, what the files or the tablespace give now
 */
public record Proposal(
        List<Change> changes,
        Map<Change, String> from,
        List<SavedAdvice.PinnedQuery> pins,
        List<String> pendingEdits,
        List<String> notes) {
    public static Proposal of(SavedAdvice saved, Selection selection, LiveServer server, LiveStore store)
            throws IOException {
        List<String> notes = new ArrayList<>();
        Manager.of(server).ifPresent(manager -> notes.add(manager.advice));
        saved.mismatch(server.identity(), server.version()).ifPresent(notes::add);
        saved.warnings()
                .orElse(List.of())
                .forEach(warning -> notes.add("The result came with this warning: " + warning));
        Map<String, String> inFiles = new HashMap<>();
        store.fileEntries().forEach(entry -> inFiles.put(entry.name(), entry.value()));
        List<String> pendingEdits = store.pendingEdits();
        Screening screening = new Screening(saved, server, inFiles, notes::add);
        List<Advice> advice = screening.changes(selection);
        if (saved.isProof()
                && !selection.isEverything()
                && advice.size() < saved.changes().size()) {
            notes.add("The proof timed its changes together, so this part of them is not proved by itself.");
        }
        Map<Change, String> from = new LinkedHashMap<>();
        for (Advice next : advice) {
            ServerSetting setting = server.setting(next.name()).orElseThrow();
            Change change = new Change(
                    next.name(),
                    next.tablespace(),
                    store.read(new Change(next.name(), next.tablespace(), Optional.empty(), "")),
                    next.value());
            Optional<String> now =
                    next.tablespace().isPresent() ? change.before() : Optional.of(screening.valueOf(next.name()));
            if (now.filter(value -> setting.same(value, next.value())).isEmpty()) {
                obstacle(change, setting, server)
                        .ifPresentOrElse(
                                reason -> notes.add(Screening.leftOut(next, reason)),
                                () -> from.put(
                                        change,
                                        now.flatMap(value -> SettingValues.canonical(change.setting(), value))
                                                .orElse("not set")));
            }
        }
        notes.addAll(SettingOverride.notes(SettingOverride.on(server), advice));
        Optional<String> objection =
                selection.objection(Selection.PINS).filter(_ -> !saved.pinned().isEmpty());
        objection.ifPresent(reason -> notes.add("The pins are left out: " + reason.replace(" it", " them") + "."));
        List<PinChanges.Planned> pins =
                new PinChanges(server, notes::add).of(objection.isEmpty() ? saved.pinned() : List.of());
        return new Proposal(
                Stream.concat(pins.stream().flatMap(pin -> pin.changes().stream()), from.keySet().stream())
                        .toList(),
                from,
                pins.stream().map(PinChanges.Planned::query).toList(),
                pendingEdits,
                notes);
    }

    private static Optional<String> obstacle(Change change, ServerSetting setting, LiveServer server)
            throws IOException {
        if (change.tablespace().isEmpty()) {
            return setting.origin().equals(InForce.COMMAND_LINE)
                    ? Optional.of("the server's command line overrides every file")
                    : change.after().equals("io_uring") ? IoUringTrial.whyUnproved(server) : Optional.empty();
        }
        Optional<LiveServer.Tablespace> tablespace = server.tablespaces().stream()
                .filter(space -> space.name().equals(change.tablespace().get()))
                .findFirst();
        if (tablespace.isEmpty() || server.isStandby()) {
            return Optional.of(
                    tablespace.isEmpty()
                            ? "this server has no such tablespace"
                            : "a standby gets its tablespaces' options from its primary");
        }
        if (!tablespace.get().owned()) {
            throw new BadInputException("only the owner of tablespace "
                    + tablespace.get().name() + " or a superuser may change its options");
        }
        return Optional.empty();
    }
}

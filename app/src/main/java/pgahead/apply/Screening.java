package pgahead.apply;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import pgahead.postgres.live.LiveServer;
import pgahead.postgres.live.ServerSetting;
import pgahead.postgres.settings.Advice;
import pgahead.postgres.settings.Setting;
import pgahead.postgres.settings.SettingValues;

/** Decides which of a result's changes suit this server, which may not be as the result assumed. */
public final class Screening {
    private static final String ADVISE_AGAIN = "pgahead tune -d CONN --profile FILE";

    private final SavedAdvice saved;
    private final LiveServer server;
    private final Map<String, String> configured;
    private final List<LiveServer.Tablespace> tablespaces;
    private final Consumer<String> notes;

    /** The configured values are those that someone has set, by name. */
    Screening(SavedAdvice saved, LiveServer server, Map<String, String> configured, Consumer<String> notes)
            throws IOException {
        this.saved = saved;
        this.server = server;
        this.configured = configured;
        this.notes = notes;
        tablespaces = server.tablespaces();
    }

    /** By the values in force, for a role that may not be allowed to read the files. */
    public static Screening byValuesInForce(SavedAdvice saved, LiveServer server, Consumer<String> notes)
            throws IOException {
        Map<String, String> configured = new HashMap<>();
        server.allSettings().stream()
                .filter(setting -> !setting.origin().equals("default"))
                .forEach(setting -> configured.put(setting.name(), setting.value()));
        return new Screening(saved, server, configured, notes);
    }

    /** Each change that is left out gets a note. */
    public List<Advice> changes(Selection selection) {
        List<Advice> selected = new ArrayList<>(saved.changes());
        selected.removeIf(next -> isLeftOut(next, selection.objection(settingOf(next))));
        List<Advice> changes = SavedAdvice.fitting(selected, server, notes);
        changes.removeIf(next -> !isAlreadySet(next) && isLeftOut(next, harm(next)));
        List<Advice> beforeCaps = List.copyOf(changes);
        changes.removeIf(next -> !isAlreadySet(next) && isLeftOut(next, capping(next, beforeCaps)));
        if (selected.stream().anyMatch(next -> server.setting(next.name()).isEmpty())) {
            notes.accept("This result has settings that PostgreSQL " + server.version()
                    + " lacks, so run tune again for this server: " + ADVISE_AGAIN + ".");
        }
        noteWrongAssumptions();
        if (saved.advice().stream().anyMatch(next -> next.scope() == Advice.Scope.KERNEL && next.changes())) {
            notes.accept("The kernel's read_ahead_kb is left to you; the result's own output gives the command.");
        }
        return changes;
    }

    /** What the configuration gives a setting that this server has, whether or not that awaits a restart. */
    String valueOf(String name) {
        return configured.getOrDefault(name, server.setting(name).orElseThrow().builtIn());
    }

    static String leftOut(Advice advice, String reason) {
        return new Change(advice.name(), advice.tablespace(), Optional.empty(), advice.value()).label() + " = "
                + advice.value() + " is left out: " + reason + ".";
    }

    private boolean isLeftOut(Advice advice, Optional<String> reason) {
        reason.ifPresent(words -> notes.accept(leftOut(advice, words)));
        return reason.isPresent();
    }

    private Optional<String> harm(Advice advice) {
        Setting setting = settingOf(advice);
        double value = number(advice, advice.value());
        if (setting.isConcurrency() && value == 0) {
            return Optional.of("it would turn reading ahead off, which pgahead no longer advises");
        }
        if ((setting.isConcurrency() || setting.isWorkerCount())
                && value > number(advice, advice.current())
                && value < number(advice, now(advice))) {
            return Optional.of("it was meant as a raise from " + advice.current() + ", and this server already has "
                    + now(advice));
        }
        if (setting == Setting.RANDOM_PAGE_COST
                && !saved.sawServer()
                && number(advice, valueOf("seq_page_cost")) != 1) {
            return Optional.of("it assumes seq_page_cost = 1, and this server has " + valueOf("seq_page_cost")
                    + "; for advice that suits it, run " + ADVISE_AGAIN);
        }
        if (setting == Setting.EFFECTIVE_CACHE_SIZE
                && advice.source().equals("default")
                && configured.containsKey(advice.name())) {
            return Optional.of(
                    "it was meant to replace the default, and this server has its own value, " + now(advice));
        }
        return Optional.empty();
    }

    /** A change that its cap would cancel is objected to; one that it would only lessen gets a note. */
    private Optional<String> capping(Advice advice, List<Advice> changes) {
        Optional<String> capName = settingOf(advice)
                .cap()
                .map(Setting::settingName)
                .filter(name -> server.setting(name).isPresent());
        if (capName.isEmpty()) {
            return Optional.empty();
        }
        String cap = changes.stream()
                .filter(next -> next.name().equals(capName.get()))
                .map(Advice::value)
                .findFirst()
                .orElse(valueOf(capName.get()));
        if (number(advice, cap) >= number(advice, advice.value())) {
            return Optional.empty();
        }
        String limit = capName.get() + " is " + shown(advice, cap);
        if (number(advice, cap) <= number(advice, now(advice))) {
            return Optional.of("it would have no effect while " + limit);
        }
        notes.accept(advice.name() + " = " + advice.value() + " has only part of its effect while " + limit + ".");
        return Optional.empty();
    }

    private void noteWrongAssumptions() {
        List<String> differences = saved.forServer().stream()
                .filter(next -> !saved.sawServer()
                        && !next.changes()
                        && server.setting(next.name()).isPresent()
                        && !isAlreadySet(next))
                .map(next -> next.name() + " is " + shown(next, now(next)) + " and not " + next.current())
                .toList();
        if (!differences.isEmpty()) {
            notes.accept("This result was made without a server and assumed the defaults, but here "
                    + String.join(", ", differences)
                    + ". That is left alone. For advice on this server's own values, run "
                    + ADVISE_AGAIN + ".");
        }
    }

    private boolean isAlreadySet(Advice advice) {
        return server.setting(advice.name()).orElseThrow().same(now(advice), advice.value());
    }

    /** A tablespace without the option follows the server. */
    private String now(Advice advice) {
        return tablespaces.stream()
                .filter(space -> advice.tablespace().equals(Optional.of(space.name())))
                .findFirst()
                .map(space -> space.options().get(advice.name()))
                .orElse(valueOf(advice.name()));
    }

    /** In the unit of the advice's setting; NaN, for which no comparison holds, if the text is no number. */
    private double number(Advice advice, String text) {
        return SettingValues.number(
                        text,
                        server.setting(advice.name()).map(ServerSetting::unit).orElse(""))
                .orElse(Double.NaN);
    }

    private static String shown(Advice advice, String value) {
        return SettingValues.canonical(settingOf(advice), value).orElse(value);
    }

    private static Setting settingOf(Advice advice) {
        return advice.setting().orElseThrow();
    }
}

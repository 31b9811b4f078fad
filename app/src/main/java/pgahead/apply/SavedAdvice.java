package pgahead.apply;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import pgahead.host.Machine;
import pgahead.postgres.live.LiveServer;
import pgahead.postgres.live.ServerIdentity;
import pgahead.postgres.live.ServerSetting;
import pgahead.postgres.settings.Advice;
import pgahead.postgres.settings.Setting;
import pgahead.postgres.settings.SettingValues;
import pgahead.prove.result.Outcome;
import pgahead.prove.result.Pin;
import pgahead.prove.result.ProveResult;
import pgahead.result.ResultFile;
import pgahead.tune.TuneResult;
import pgahead.util.BadInputException;

/** The part of a result of {@code tune} or {@code prove} that can be applied. Anyone may have written the file. */
public record SavedAdvice(
        @JsonProperty("advice") List<Advice> advice,
        @JsonProperty("machine") Machine machine,
        @JsonProperty("server") Optional<ServerIdentity> server,
        @JsonProperty("pg_version") Optional<Integer> pgVersion,
        @JsonProperty("setup") Optional<Setup> setup,
        @JsonProperty("current_is_default") Optional<Boolean> currentIsDefault,
        @JsonProperty("warnings") Optional<List<String>> warnings,
        @JsonProperty("command") String command,
        @JsonProperty("outcome") Optional<String> outcome,
        @JsonProperty("change_request") Optional<Request> request) {
    public record Request(@JsonProperty("queries") List<PinnedQuery> queries) {}

    public record PinnedQuery(
            @JsonProperty("name") String name,
            @JsonProperty("pin") Optional<Pin> pin) {}

    /** Where {@code prove} gives the version. */
    public record Setup(@JsonProperty("pg_version") int pgVersion) {}

    private static final int MAX_SETTINGS = 1000;

    public static SavedAdvice read(Path file) {
        SavedAdvice saved = ResultFile.read(file, List.of(TuneResult.COMMAND, ProveResult.COMMAND), SavedAdvice.class);
        if (saved.advice.isEmpty() || saved.advice.size() > MAX_SETTINGS) {
            throw new BadInputException(file + " has "
                    + (saved.advice.isEmpty()
                            ? "no advice; its warnings say why"
                            : "more than " + MAX_SETTINGS + " settings"));
        }
        Set<String> seen = new HashSet<>();
        for (Advice next : saved.forServer()) {
            Optional<Setting> setting = next.setting()
                    .filter(known -> next.scope() == Advice.Scope.SERVER
                            ? next.tablespace().isEmpty()
                            : next.tablespace().isPresent() && known.isTablespaceOption());
            if (setting.isEmpty()) {
                throw new BadInputException(file + " names " + next.name() + " for the " + next.scope()
                        + ", which pgahead does not advise; nothing was changed");
            }
            if (SettingValues.canonical(setting.get(), next.value()).isEmpty()
                    || !seen.add(next.name() + next.tablespace())) {
                throw new BadInputException(file + " gives " + next.name() + " twice, or a value that it cannot have: '"
                        + next.value() + "'; nothing was changed");
            }
        }
        return saved;
    }

    /** Whether its current values are a real server's, and not the defaults. */
    boolean sawServer() {
        return currentIsDefault.map(assumed -> !assumed).orElse(server.isPresent());
    }

    /** Advice to keep a value is never written: the server may have another by now, and on purpose. */
    List<Advice> changes() {
        return forServer().stream()
                .filter(next -> next.changes() && unproved().isEmpty())
                .toList();
    }

    List<PinnedQuery> pinned() {
        return request.stream()
                .flatMap(all -> all.queries.stream())
                .filter(query -> query.pin.isPresent() && unproved().isEmpty())
                .toList();
    }

    /** The outcome of a proof that proved no change. Nothing of it is applied, whatever its advice says. */
    public Optional<Outcome> unproved() {
        return Optional.of(Stream.of(Outcome.values())
                        .filter(known -> known.toString().equalsIgnoreCase(outcome.orElse("")))
                        .findFirst()
                        .orElse(Outcome.UNPROVED))
                .filter(proof -> isProof() && proof != Outcome.PROVED);
    }

    /** Otherwise it is tune's, whose outcome is of another kind. */
    boolean isProof() {
        return command.equals(ProveResult.COMMAND);
    }

    /** With values as the server writes them. A number out of its range refuses the whole file; what else it would reject is left out, with a note. */
    static List<Advice> fitting(List<Advice> changes, LiveServer target, Consumer<String> notes) {
        List<Advice> canonical = changes.stream()
                .map(next ->
                        next.withValue(SettingValues.canonical(next.setting().orElseThrow(), next.value())
                                .orElseThrow()))
                .toList();
        for (Advice next : canonical) {
            target.setting(next.name())
                    .filter(setting -> setting.min().isPresent() && !setting.accepts(next.value()))
                    .ifPresent(setting -> {
                        throw new BadInputException(next.name() + " must be " + setting.allowed()
                                + " on this server, not " + next.value() + "; nothing was changed");
                    });
        }
        List<Advice> fitting = new ArrayList<>();
        for (Advice next : canonical) {
            Optional<ServerSetting> known = target.setting(next.name());
            if (known.filter(setting -> setting.accepts(next.value())).isPresent()) {
                fitting.add(next);
            } else {
                notes.accept(next.name() + " = " + next.value() + " is left out: "
                        + known.map(setting -> "on this server it must be " + setting.allowed())
                                .orElse("this server has no such setting")
                        + ".");
            }
        }
        return fitting;
    }

    /** A warning, unless it is known to have been measured on this server. */
    public Optional<String> mismatch(ServerIdentity target, int version) {
        if (server.isPresent()) {
            return server.filter(measured -> !measured.equals(target))
                    .map(measured -> "This result was measured for another server, " + measured + ".");
        }
        int advisedFor = pgVersion.or(() -> setup.map(Setup::pgVersion)).orElse(version);
        return Optional.of("This result was measured in " + machine.directory()
                + (advisedFor == version ? "" : " for PostgreSQL " + advisedFor)
                + ", and not through this server: make sure that it is the same disk.");
    }

    List<Advice> forServer() {
        return advice.stream()
                .filter(next -> next.scope() != Advice.Scope.KERNEL)
                .toList();
    }
}

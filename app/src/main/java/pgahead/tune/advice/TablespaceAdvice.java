package pgahead.tune.advice;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import pgahead.postgres.settings.Advice;
import pgahead.postgres.settings.InForce;
import pgahead.postgres.settings.Setting;
import pgahead.tune.profile.StorageProfile;

/** Puts the same rules to each tablespace that has a disk or options of its own. */
final class TablespaceAdvice {
    private TablespaceAdvice() {}

    /** The evidence holds the server's advice, which a tablespace inherits where it has no option. */
    static List<Advice> of(Evidence server) {
        Map<String, StorageProfile> disks = new TreeMap<>();
        server.server().tablespaces().stream()
                .filter(space -> space.onDataDisk() && !space.options().isEmpty())
                .forEach(space -> disks.put(space.name(), server.storage()));
        server.otherDisks().forEach(disk -> disk.names().forEach(name -> disks.put(name, disk.storage())));
        List<Advice> advice = new ArrayList<>();
        disks.forEach((name, disk) -> advice.addAll(forOne(name, disk, server)));
        return advice;
    }

    private static List<Advice> forOne(String name, StorageProfile disk, Evidence server) {
        Map<String, String> options = server.server().tablespaces().stream()
                .filter(space -> space.name().equals(name))
                .map(ServerFacts.Tablespace::options)
                .findFirst()
                .orElse(Map.of());
        ServerFactsBuilder within = server.server().toBuilder();
        options.forEach((option, value) -> within.addSettings(option, new InForce(value, "tablespace")));
        ServerFacts facts = within.build();
        Map<Setting, String> changed = new HashMap<>(server.changed());
        changed.keySet().removeIf(Setting::isTablespaceOption);
        List<Advice> advice = new ArrayList<>();
        for (Setting setting : Advisor.ORDER) {
            // Replay ignores a tablespace's maintenance_io_concurrency, and nothing else on a standby uses it.
            if (!setting.isTablespaceOption() || (facts.standby() && setting == Setting.MAINTENANCE_IO_CONCURRENCY)) {
                continue;
            }
            Outcome outcome = new ChosenValues(facts)
                    .respecting(
                            setting,
                            Advisor.ruleFor(setting)
                                    .decide(new Evidence(disk, server.machine(), List.of(), facts, changed)));
            outcome.asChange().ifPresent(change -> changed.put(setting, change.value()));
            (options.containsKey(setting.settingName())
                            ? Optional.of(row(setting, name, facts.now(setting), outcome))
                            : unlessInherited(setting, name, outcome, server))
                    .ifPresent(advice::add);
        }
        return advice;
    }

    /** An option is worth setting only where the server's advised value does not serve. */
    private static Optional<Advice> unlessInherited(Setting setting, String name, Outcome outcome, Evidence server) {
        InForce inherited = server.changed().containsKey(setting)
                ? new InForce(server.planned(setting), "the server's advised value")
                : server.server().now(setting);
        String own = outcome.valueOr(server.server().current(setting));
        boolean serves = setting.isConcurrency()
                ? Integer.parseInt(own) <= Integer.parseInt(inherited.value())
                : own.equals(inherited.value());
        return serves
                ? Optional.empty()
                : Optional.of(row(
                        setting,
                        name,
                        inherited,
                        outcome.asChange()
                                .orElse(new Outcome.Change(
                                        own,
                                        "This keeps the tablespace at its present value, since the server's new one does not suit its disk or its seq_page_cost.",
                                        "It no longer follows the server's value."))));
    }

    private static Advice row(Setting setting, String name, InForce now, Outcome outcome) {
        return outcome.toAdvice(setting.settingName(), now, Advice.Scope.TABLESPACE, Optional.of(name));
    }
}

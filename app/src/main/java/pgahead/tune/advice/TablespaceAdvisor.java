package pgahead.tune.advice;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import pgahead.postgres.settings.Setting;
import pgahead.tune.profile.TablespaceDisk;

/** Advises the tablespaces that lie on other disks than the data directory, where those differ from its. */
public final class TablespaceAdvisor {
    /** One disk's advice may move by less than this from run to run. */
    private static final double CLEAR_DIFFERENCE = 2;

    private TablespaceAdvisor() {}

    /** The server's advice, with workers enough for every disk, and then the tablespaces'. */
    public static List<Advice> extend(List<Advice> serverAdvice, List<TablespaceDisk> disks, ServerFacts server) {
        List<Advice> advice = new ArrayList<>(serverAdvice);
        for (TablespaceDisk disk : disks) {
            for (Advice own :
                    Advisor.advise(disk.storage(), disk.machine(), server).advice()) {
                Optional<Setting> setting = Setting.named(own.name());
                Optional<Advice> general = advice.stream()
                        .filter(next -> next.name().equals(own.name()) && next.scope() == Advice.Scope.SERVER)
                        .findFirst();
                if (setting.isEmpty() || general.isEmpty()) {
                    continue;
                }
                if (setting.get() == Setting.IO_WORKERS && number(own) > number(general.get())) {
                    advice.set(
                            advice.indexOf(general.get()),
                            own.because("For the disk of " + disk.names().getFirst() + ". " + own.reason()));
                } else if (setting.get().isTablespaceOption()) {
                    disk.names()
                            .forEach(name -> forTablespace(name, setting.get(), own, general.get(), server)
                                    .ifPresent(advice::add));
                }
            }
        }
        advice.sort(Comparator.comparing(next -> next.tablespace().orElse("")));
        return advice;
    }

    private static Optional<Advice> forTablespace(
            String name, Setting setting, Advice own, Advice general, ServerFacts server) {
        Optional<String> option = Optional.ofNullable(
                server.tablespaceOptions().getOrDefault(name, Map.of()).get(setting));
        boolean differs = Math.max(number(own), number(general))
                >= Math.max(1, CLEAR_DIFFERENCE * Math.min(number(own), number(general)));
        return differs || option.isPresent()
                ? Optional.of(new Advice(
                        own.name(),
                        own.value(),
                        option.orElse(own.current()),
                        option.map(_ -> "tablespace").orElse(own.source()),
                        Advice.Scope.TABLESPACE,
                        Optional.of(name),
                        false,
                        own.reason()))
                : Optional.empty();
    }

    private static double number(Advice advice) {
        return Double.parseDouble(advice.value());
    }
}

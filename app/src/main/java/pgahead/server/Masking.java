package pgahead.server;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import pgahead.postgres.settings.Setting;
import pgahead.tune.advice.Advice;

/** A value that a tablespace, database or role has of its own, or that the server was started with: the files do not change it. */
public record Masking(String name, String value, String by, String remedy, Optional<String> tablespace) {
    public static List<Masking> on(LiveServer server) throws IOException {
        List<Masking> found = new ArrayList<>();
        for (LiveServer.Tablespace tablespace : server.tablespaces()) {
            String quoted = server.session().identifier(tablespace.name());
            tablespace
                    .options()
                    .forEach((name, value) -> Setting.named(name)
                            .ifPresent(_ -> found.add(new Masking(
                                    name,
                                    value,
                                    "tablespace " + quoted,
                                    "ALTER TABLESPACE " + quoted + " RESET (" + name + ")",
                                    Optional.of(tablespace.name())))));
        }
        for (List<String> row : server.session().rows("""
                SELECT pg_catalog.quote_ident(rolname), pg_catalog.quote_ident(datname), pg_catalog.unnest(setconfig)
                FROM pg_catalog.pg_db_role_setting LEFT JOIN pg_catalog.pg_roles r ON r.oid = setrole LEFT JOIN pg_catalog.pg_database d ON d.oid = setdatabase
                ORDER BY 1, 2, 3""")) {
            String[] sides = row.get(2).split("=", 2);
            String role = "ROLE " + (row.get(0).isEmpty() ? "ALL" : row.get(0));
            String holder = row.get(1).isEmpty()
                    ? role
                    : (row.get(0).isEmpty() ? "" : role + " IN ") + "DATABASE " + row.get(1);
            if (Setting.named(sides[0]).isPresent()) {
                found.add(new Masking(
                        sides[0],
                        sides[1],
                        holder.replaceFirst("^ROLE", "role")
                                .replaceFirst("^DATABASE", "database")
                                .replace(" IN DATABASE ", " in database "),
                        "ALTER " + holder + " RESET " + sides[0],
                        Optional.empty()));
            }
        }
        server.advisedSettings().stream()
                .filter(setting -> setting.origin().equals("command line"))
                .forEach(setting -> found.add(new Masking(
                        setting.name(),
                        setting.value(),
                        "the server's command line",
                        "change how the server is started",
                        Optional.empty())));
        return found;
    }

    /** Those that would keep a change from taking effect, in words. */
    public static List<String> notes(List<Masking> maskings, List<Advice> advice) {
        return maskings.stream()
                .filter(masking -> masking.masks(advice))
                .map(masking -> masking.name + " = " + masking.value + " on " + masking.by
                        + " masks the advice there. To lift that: " + masking.remedy + ".")
                .toList();
    }

    /** A tablespace that has advice of its own is dealt with there. */
    private boolean masks(List<Advice> advice) {
        List<Advice> same =
                advice.stream().filter(next -> next.name().equals(name)).toList();
        return same.stream()
                        .anyMatch(next -> next.tablespace().isEmpty()
                                && next.changes()
                                && !next.value().equals(value))
                && same.stream()
                        .noneMatch(next ->
                                tablespace.isPresent() && next.tablespace().equals(tablespace));
    }
}

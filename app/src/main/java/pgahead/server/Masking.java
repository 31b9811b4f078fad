package pgahead.server;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import pgahead.postgres.settings.Setting;
import pgahead.sql.Session;
import pgahead.tune.advice.Advice;

/** A value that a tablespace, database or role has of its own, or that the server was started with: the files do not change it. */
public record Masking(String name, String value, String by, String remedy) {
    public static List<Masking> on(LiveServer server) throws IOException {
        List<Masking> found = new ArrayList<>();
        for (LiveServer.Tablespace tablespace : server.tablespaces()) {
            String quoted = server.session().identifier(tablespace.name());
            tablespace
                    .options()
                    .forEach((setting, value) -> found.add(new Masking(
                            setting.settingName(),
                            value,
                            "tablespace " + quoted,
                            "ALTER TABLESPACE " + quoted + " RESET (" + setting.settingName() + ")")));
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
                        "ALTER " + holder + " RESET " + sides[0]));
            }
        }
        server.advisedSettings().stream()
                .filter(setting -> setting.origin().equals("command line"))
                .forEach(setting -> found.add(new Masking(
                        setting.name(),
                        setting.value(),
                        "the server's command line",
                        "change how the server is started")));
        return found;
    }

    /** Those that would keep some of the advice from taking effect, in words. */
    public static List<String> notes(List<Masking> maskings, List<Advice> advice, Session session) throws IOException {
        List<String> notes = new ArrayList<>();
        for (Masking masking : maskings) {
            boolean masks = false;
            for (Advice next : advice.stream()
                    .filter(next -> next.name().equals(masking.name))
                    .toList()) {
                if (next.tablespace().isEmpty()) {
                    masks = !next.value().equals(masking.value);
                } else if (masking.by.equals(
                        "tablespace " + session.identifier(next.tablespace().get()))) {
                    // The advice replaces this very option.
                    masks = false;
                    break;
                }
            }
            if (masks) {
                notes.add(masking.name + " = " + masking.value + " on " + masking.by
                        + " masks the advice there. To lift that: " + masking.remedy + ".");
            }
        }
        return notes;
    }
}

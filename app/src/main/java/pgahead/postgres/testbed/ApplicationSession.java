package pgahead.postgres.testbed;

import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import pgahead.postgres.client.Row;
import pgahead.postgres.client.Session;
import pgahead.postgres.live.LiveServer;
import pgahead.postgres.live.ServerSetting;
import pgahead.postgres.settings.Feature;
import pgahead.postgres.settings.Setting;
import pgahead.postgres.workload.Call;
import pgahead.util.BadInputException;

/** Makes a transaction like the one in which the application made a call: its role, and the settings that bear on a query's rows or plan. */
public final class ApplicationSession {
    /** What the user says, for where neither the log nor the role's own settings tell. */
    public record Given(Optional<String> role, Map<String, String> settings) {
        public static final Given NONE = new Given(Optional.empty(), Map.of());

        public Given {
            settings.keySet().stream()
                    .filter(TAKEN.asMatchPredicate().negate())
                    .findFirst()
                    .ifPresent(name -> {
                        throw new BadInputException(
                                "--set takes search_path, the planner's settings, and an application's or extension's own, whose names have a dot; not "
                                        + name);
                    });
        }
    }

    private record Role(boolean mayBecome, Map<String, String> settings) {}

    /** No limit and no guard is among them. */
    private static final Pattern TAKEN = Pattern.compile(
            "search_path|timezone|intervalstyle|row_security|default_text_search_config|work_mem|hash_mem_multiplier|enable_\\w+|\\w+_cost|jit\\w*|geqo\\w*|\\w+_collapse_limit"
                    + "|max_parallel_workers_per_gather|min_parallel_\\w+|cursor_tuple_fraction|constraint_exclusion|plan_cache_mode|effective_\\w+|(?!pgahead\\.)\\w+(\\.\\w+)+");

    /** The least specific first. A database's values for what the candidates vary are the present ones, and are left to them. */
    private static final String OWN_SETTINGS = """
            SELECT assignment, setrole <> 0 AS of_role FROM pg_catalog.pg_db_role_setting, pg_catalog.unnest(setconfig) AS assignment
            WHERE setdatabase IN (0, (SELECT oid FROM pg_catalog.pg_database WHERE datname = pg_catalog.current_database()))
              AND setrole IN (0, coalesce((SELECT oid FROM pg_catalog.pg_roles WHERE rolname = ?), 0))
            ORDER BY setrole <> 0, setdatabase <> 0""";

    private final Given given;
    private final String ownRole;
    private final String membership;
    private final Set<String> privileged;
    private final Set<String> fromOptions;
    private final Map<String, Role> roles = new HashMap<>();

    ApplicationSession(LiveServer server, Given given) throws IOException {
        this.given = given;
        ownRole = server.session().value("SELECT current_user");
        membership = Feature.ROLE_SET_OPTION.isIn(server.version()) ? "SET" : "MEMBER";
        privileged = server
                .session()
                .rows("SELECT pg_catalog.lower(name) AS name FROM pg_catalog.pg_settings WHERE context <> 'user'")
                .stream()
                .map(row -> row.text("name"))
                .collect(Collectors.toSet());
        fromOptions = server.allSettings().stream()
                .filter(setting ->
                        setting.origin().equals("client") && !setting.name().equals("timezone"))
                .map(ServerSetting::name)
                .collect(Collectors.toSet());
        if (given.role.isPresent() && !roleOf(server.session(), given.role.get()).mayBecome) {
            throw new BadInputException("--role " + given.role.get() + " is no role that " + ownRole
                    + " may become; connect as it with -U, or GRANT it to " + ownRole);
        }
    }

    /** Until the transaction ends. The role comes first, so that a setting needs no right that it lacks. Without {@code asItsRole}, only its settings are taken. */
    void enter(Session open, Call call, boolean asItsRole) throws IOException {
        String name =
                call.role().filter(logged -> !logged.isEmpty()).or(given::role).orElse(ownRole);
        Role role = roleOf(open, name);
        boolean becomes = asItsRole && role.mayBecome;
        if (becomes && !name.equals(ownRole)) {
            open.setLocal(Map.of("role", name));
        }
        Map<String, String> settings = new HashMap<>(given.settings);
        settings.putAll(role.settings);
        settings.putAll(call.settings());
        settings.keySet()
                .removeIf(setting ->
                        privileged.contains(setting) || !TAKEN.matcher(setting).matches());
        if (!becomes) {
            String path =
                    settings.containsKey("search_path") ? settings.get("search_path") : open.value("SHOW search_path");
            settings.put("search_path", path.replace("\"$user\"", "\"" + name.replace("\"", "\"\"") + "\", \"$user\""));
        }
        open.setLocal(settings);
    }

    private Role roleOf(Session open, String name) throws IOException {
        Role known = roles.get(name);
        if (known == null) {
            Map<String, String> settings = new HashMap<>();
            for (Row row : open.rows(OWN_SETTINGS, List.of(name))) {
                String[] sides = row.text("assignment").split("=", 2);
                String setting = sides[0].toLowerCase(Locale.ROOT);
                if (!fromOptions.contains(setting)
                        && (Setting.named(setting).isEmpty() || (row.is("of_role") && !name.equals(ownRole)))) {
                    settings.put(setting, sides[1]);
                }
            }
            known = new Role(
                    !open.rows(
                                    "SELECT FROM pg_catalog.pg_roles WHERE rolname = ? AND pg_catalog.pg_has_role(session_user, oid, '"
                                            + membership + "')",
                                    List.of(name))
                            .isEmpty(),
                    settings);
            roles.put(name, known);
        }
        return known;
    }
}

package pgahead.postgres.live;

import java.io.IOException;
import java.util.List;
import java.util.Optional;

/** Something that keeps a server's configuration itself, and so is the better place for a change. */
public enum Manager {
    PATRONI(
            "Patroni manages this server. ALTER SYSTEM reaches only this member, and hides any later patronictl edit-config of the same setting."
                    + " To change all members, give patronictl edit-config the output of pgahead tune --profile FILE --format patroni."),
    CLOUDNATIVEPG(
            "CloudNativePG manages this server. ALTER SYSTEM reaches only this instance, and hides what the Cluster resource says."
                    + " Put the output of pgahead tune --profile FILE --format cnpg in that resource."),
    SERVICE("This is a managed service, where settings are changed in a parameter group or in the server's flags."
            + " pgahead tune --profile FILE --format parameters prints them in that form.");

    /** Settings that only these services' builds or extensions have. */
    private static final List<String> SERVICE_SETTINGS = List.of(
            "rds.extensions",
            "rds.superuser_variables",
            "azure.extensions",
            "cloudsql.supported_extensions",
            "alloydb.supported_extensions",
            "neon.tenant_id");

    private static final String SERVICE_ROLES =
            "'rds_superuser', 'azure_pg_admin', 'cloudsqlsuperuser', 'alloydbsuperuser', 'neon_superuser', 'supabase_admin'";

    /** What to do, in whole sentences. */
    public final String advice;

    Manager(String advice) {
        this.advice = advice;
    }

    public static Optional<Manager> of(LiveServer server) throws IOException {
        if (isSet(server, "cnpg.config_sha256")
                || server.allSettings().stream()
                        .anyMatch(setting ->
                                setting.source().matches("/var/lib/postgresql/data/pgdata/custom\\.conf:\\d+"))) {
            return Optional.of(CLOUDNATIVEPG);
        }
        // Patroni moves the file that it finds to this name, and keeps a connection of its own.
        if (server.allSettings().stream().anyMatch(setting -> setting.source().contains("/postgresql.base.conf:"))
                || server.is(
                        "EXISTS (SELECT FROM pg_catalog.pg_stat_activity WHERE application_name ~ '^Patroni( |$)')")) {
            return Optional.of(PATRONI);
        }
        for (String name : SERVICE_SETTINGS) {
            if (isSet(server, name)) {
                return Optional.of(SERVICE);
            }
        }
        return server.is("EXISTS (SELECT FROM pg_catalog.pg_roles WHERE rolname IN (" + SERVICE_ROLES + "))")
                ? Optional.of(SERVICE)
                : Optional.empty();
    }

    private static boolean isSet(LiveServer server, String name) throws IOException {
        return server.is("pg_catalog.current_setting('" + name + "', true) IS NOT NULL");
    }
}

package pgahead.postgres.client;

import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** libpq's connection parameters, each with its environment variable. */
public enum Keyword {
    HOST("PGHOST"),
    HOSTADDR("PGHOSTADDR"),
    PORT("PGPORT"),
    DBNAME("PGDATABASE"),
    USER("PGUSER"),
    PASSWORD("PGPASSWORD"),
    PASSFILE("PGPASSFILE"),
    SERVICE("PGSERVICE"),
    OPTIONS("PGOPTIONS"),
    APPLICATION_NAME("PGAPPNAME"),
    CONNECT_TIMEOUT("PGCONNECT_TIMEOUT"),
    TARGET_SESSION_ATTRS("PGTARGETSESSIONATTRS"),
    CHANNEL_BINDING("PGCHANNELBINDING"),
    GSSENCMODE("PGGSSENCMODE"),
    KRBSRVNAME("PGKRBSRVNAME"),
    SSLMODE("PGSSLMODE"),
    SSLNEGOTIATION("PGSSLNEGOTIATION"),
    SSLROOTCERT("PGSSLROOTCERT"),
    SSLCERT("PGSSLCERT"),
    SSLKEY("PGSSLKEY"),
    SSLPASSWORD(""),
    SSLCERTMODE("PGSSLCERTMODE"),
    /** The predecessor of sslmode, which overrides it. */
    REQUIRESSL("PGREQUIRESSL"),
    SSLCRL("PGSSLCRL"),
    SSLCRLDIR("PGSSLCRLDIR"),
    REQUIREPEER("PGREQUIREPEER"),
    REQUIRE_AUTH("PGREQUIREAUTH"),
    SSL_MIN_PROTOCOL_VERSION("PGSSLMINPROTOCOLVERSION"),
    SSL_MAX_PROTOCOL_VERSION("PGSSLMAXPROTOCOLVERSION");

    /** Valid in libpq, and of no consequence to a short, interactive session. */
    private static final Set<String> PASSED_OVER = Set.of("""
            client_encoding fallback_application_name keepalives keepalives_idle keepalives_interval
            keepalives_count tcp_user_timeout sslcompression sslsni gsslib
            gssdelegation load_balance_hosts min_protocol_version max_protocol_version""".split("\\s", -1));

    private final String variable;

    Keyword(String variable) {
        this.variable = variable;
    }

    String variable() {
        return variable;
    }

    /** Stores a parameter that is known by this name, in any letter case; returns false if none is. */
    static boolean put(Map<Keyword, String> parameters, String name, String value) {
        Optional<Keyword> keyword = Stream.of(values())
                .filter(known -> known.name().equalsIgnoreCase(name))
                .findFirst();
        keyword.ifPresent(known -> parameters.put(known, value));
        return keyword.isPresent() || PASSED_OVER.contains(name.toLowerCase(Locale.ROOT));
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}

package pgahead.postgres.client;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import pgahead.util.BadInputException;

/** A server to connect to, with every parameter resolved as libpq would. */
public final class Target {
    private static final int DEFAULT_PORT = 5432;
    /** libpq has one compiled in: the first in distributions' builds, the second in others. */
    private static final List<String> SOCKET_DIRECTORIES = List.of("/var/run/postgresql", "/run/postgresql", "/tmp");

    private final Map<Keyword, String> parameters;
    private final Map<String, String> environment;
    private final Path home;
    private final List<Endpoint> endpoints = new ArrayList<>();

    private Target(Map<Keyword, String> parameters, Map<String, String> environment, Path home) {
        this.parameters = parameters;
        this.environment = environment;
        this.home = home;
    }

    /** The string overrides the flags, these a service, and that the environment. */
    public static Target resolve(
            String connectionString,
            Map<Keyword, String> flags,
            Map<String, String> environment,
            Consumer<String> warnings) {
        Map<Keyword, String> parameters = ConnectionString.parse(connectionString);
        flags.forEach(parameters::putIfAbsent);
        Path home = Path.of(environment.getOrDefault("HOME", System.getProperty("user.home", "/")));
        String service =
                parameters.getOrDefault(Keyword.SERVICE, environment.getOrDefault(Keyword.SERVICE.variable(), ""));
        if (!service.isEmpty()) {
            ServiceFile.find(service, environment, home).forEach(parameters::putIfAbsent);
        }
        takeRequireSsl(parameters);
        for (Keyword keyword : Keyword.values()) {
            parameters.putIfAbsent(keyword, environment.getOrDefault(keyword.variable(), ""));
        }
        parameters.values().removeIf(String::isEmpty);
        takeRequireSsl(parameters);
        Target target = new Target(parameters, environment, home);
        target.refuseWhatCannotBeHonoured();
        target.listEndpoints(warnings);
        return target;
    }

    private static void takeRequireSsl(Map<Keyword, String> parameters) {
        if (parameters.getOrDefault(Keyword.REQUIRESSL, "").startsWith("1")) {
            parameters.putIfAbsent(Keyword.SSLMODE, "require");
        }
    }

    /** A server that trusts whoever can reach its socket. Nothing of the user's environment applies. */
    public static Target privateSocket(Path directory, String user, String database) {
        Target target = new Target(Map.of(Keyword.USER, user, Keyword.DBNAME, database), Map.of(), directory);
        target.endpoints.add(new Endpoint(directory.toString(), "", DEFAULT_PORT, Optional.empty()));
        return target;
    }

    /** To be tried in turn. */
    public List<Endpoint> endpoints() {
        return List.copyOf(endpoints);
    }

    public Optional<String> get(Keyword keyword) {
        return Optional.ofNullable(parameters.get(keyword));
    }

    Optional<String> variable(String name) {
        return Optional.ofNullable(environment.get(name)).filter(value -> !value.isEmpty());
    }

    /** One of the choices, of which the first is the default. */
    public String choice(Keyword keyword, String... choices) {
        String value = get(keyword).orElse(choices[0]).toLowerCase(Locale.ROOT);
        if (!List.of(choices).contains(value)) {
            throw new BadInputException(keyword + " must be one of " + String.join(", ", choices));
        }
        return value;
    }

    /** The file that a TLS parameter names, or else libpq's usual one. */
    public Path tlsFile(Keyword keyword, String usualName) {
        return get(keyword).map(Path::of).orElse(home.resolve(".postgresql").resolve(usualName));
    }

    public String user() {
        return get(Keyword.USER).orElse(System.getProperty("user.name", ""));
    }

    public String database() {
        return get(Keyword.DBNAME).orElse(user());
    }

    private void refuseWhatCannotBeHonoured() {
        if (get(Keyword.REQUIREPEER).isPresent()) {
            throw cannotHonour("requirepeer (PGREQUIREPEER)");
        }
        if (choice(Keyword.SSLCERTMODE, "allow", "disable", "require").equals("require")) {
            throw cannotHonour("sslcertmode=require (PGSSLCERTMODE)");
        }
        if (choice(Keyword.GSSENCMODE, "prefer", "disable", "require").equals("require")) {
            throw cannotHonour("gssencmode=require (PGGSSENCMODE), since it does not use Kerberos");
        }
    }

    private static BadInputException cannotHonour(String what) {
        return new BadInputException(
                "pgahead cannot honour " + what + ", and will not connect less safely than asked; leave it out");
    }

    private void listEndpoints(Consumer<String> warnings) {
        List<String> names = list(Keyword.HOST);
        List<String> addresses = list(Keyword.HOSTADDR);
        List<String> ports = list(Keyword.PORT);
        int count = Math.max(1, Math.max(names.size(), addresses.size()));
        if ((ports.size() > 1 && ports.size() != count)
                || (!names.isEmpty() && !addresses.isEmpty() && names.size() != addresses.size())) {
            throw new BadInputException(
                    "the lists in host, hostaddr and port must be of the same length, or have one port for all");
        }
        Optional<PasswordFile> passwords = get(Keyword.PASSWORD).isPresent()
                ? Optional.empty()
                : Optional.of(PasswordFile.read(
                        get(Keyword.PASSFILE).map(Path::of).orElse(home.resolve(".pgpass")), warnings));
        for (int index = 0; index < count; index++) {
            int port = port(ports.isEmpty() ? "" : ports.get(ports.size() == 1 ? 0 : index));
            String address = addresses.isEmpty() ? "" : addresses.get(index);
            String name = names.isEmpty() || names.get(index).isEmpty() ? address : names.get(index);
            String key = name.isEmpty() || SOCKET_DIRECTORIES.contains(name) ? "localhost" : name;
            String host = address.isEmpty() ? name : address;
            if (Stream.of(host, name)
                    .anyMatch(text -> !text.startsWith("/") && !text.matches("[\\p{L}\\p{N}_.:%-]*"))) {
                throw new BadInputException(
                        "the host is neither a name, an address, nor the absolute path of a socket's directory");
            }
            endpoints.add(new Endpoint(
                    host.isEmpty() ? socketDirectory(port) : host,
                    name.startsWith("/") ? address : name,
                    port,
                    get(Keyword.PASSWORD)
                            .or(() -> passwords.flatMap(file -> file.find(key, port, database(), user())))));
        }
    }

    private List<String> list(Keyword keyword) {
        return get(keyword)
                .map(text -> Stream.of(text.split(",", -1)).map(String::strip).toList())
                .orElse(List.of());
    }

    private static int port(String text) {
        int port = text.isEmpty() ? DEFAULT_PORT : text.matches("\\d{1,5}") ? Integer.parseInt(text) : 0;
        if (port < 1 || port > 65_535) {
            // Not quoted: a / in a URL's password puts the start of the password here.
            throw new BadInputException(
                    "the port is not a number from 1 to 65535; in a URL's password, write / as %2F");
        }
        return port;
    }

    private static String socketDirectory(int port) {
        return SOCKET_DIRECTORIES.stream()
                .filter(directory -> Files.exists(new Endpoint(directory, "", port, Optional.empty()).socketFile()))
                .findFirst()
                .orElse(SOCKET_DIRECTORIES.getFirst());
    }
}

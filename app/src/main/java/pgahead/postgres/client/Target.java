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
    private final Path home;
    private final List<Endpoint> endpoints = new ArrayList<>();

    private Target(Map<Keyword, String> parameters, Path home) {
        this.parameters = parameters;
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
        for (Keyword keyword : Keyword.values()) {
            parameters.putIfAbsent(keyword, environment.getOrDefault(keyword.variable(), ""));
        }
        parameters.values().removeIf(String::isEmpty);
        Target target = new Target(parameters, home);
        target.refuseWhatCannotBeHonoured();
        target.listEndpoints(warnings);
        return target;
    }

    /** A server that trusts whoever can reach its socket. Nothing of the user's environment applies. */
    public static Target privateSocket(Path directory, String user, String database) {
        Target target = new Target(Map.of(Keyword.USER, user, Keyword.DBNAME, database), directory);
        target.endpoints.add(new Endpoint(directory.toString(), DEFAULT_PORT, Optional.empty()));
        return target;
    }

    /** To be tried in turn. */
    public List<Endpoint> endpoints() {
        return List.copyOf(endpoints);
    }

    public Optional<String> get(Keyword keyword) {
        return Optional.ofNullable(parameters.get(keyword));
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
        for (Keyword keyword : List.of(Keyword.SSLCRL, Keyword.SSLCRLDIR, Keyword.REQUIREPEER, Keyword.REQUIRE_AUTH)) {
            if (get(keyword).isPresent()) {
                throw cannotHonour(keyword + " (" + keyword.variable() + ")");
            }
        }
        if (get(Keyword.SSL_MIN_PROTOCOL_VERSION)
                .filter("TLSv1.3"::equalsIgnoreCase)
                .isPresent()) {
            throw cannotHonour("ssl_min_protocol_version=TLSv1.3");
        }
        if (get(Keyword.HOSTADDR).isPresent()
                && get(Keyword.HOST).isPresent()
                && get(Keyword.SSLMODE).filter("verify-full"::equalsIgnoreCase).isPresent()) {
            throw cannotHonour("hostaddr together with sslmode=verify-full");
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
            if (!host.startsWith("/") && !host.matches("[\\p{L}\\p{N}_.:%-]*")) {
                throw new BadInputException(
                        "the host is neither a name, an address, nor the absolute path of a socket's directory");
            }
            endpoints.add(new Endpoint(
                    host.isEmpty() ? socketDirectory(port) : host,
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
                .filter(directory -> Files.exists(new Endpoint(directory, port, Optional.empty()).socketFile()))
                .findFirst()
                .orElse(SOCKET_DIRECTORIES.getFirst());
    }
}

package pgahead.postgres.client;

import java.nio.file.Path;
import java.util.Optional;

/**
 * One place where the server may be.
 *
 * @param host a name, an address, or the directory of a Unix socket
 */
public record Endpoint(String host, int port, Optional<String> password) {
    public boolean isSocket() {
        return host.startsWith("/");
    }

    public Path socketFile() {
        return Path.of(host, ".s.PGSQL." + port);
    }

    public Endpoint withPassword(String typed) {
        return new Endpoint(host, port, Optional.of(typed));
    }

    /** Without the password. */
    @Override
    public String toString() {
        return isSocket() ? socketFile().toString() : (host.contains(":") ? "[" + host + "]" : host) + ":" + port;
    }
}

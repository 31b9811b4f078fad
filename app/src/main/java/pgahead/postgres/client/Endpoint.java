package pgahead.postgres.client;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * One place where the server may be.
 *
 * @param host a name, an address, or the directory of a Unix socket
 * @param certifiedName what the server's certificate must name; it differs from {@code host} where hostaddr is given
 */
public record Endpoint(String host, String certifiedName, int port, Optional<String> password) {
    public boolean isSocket() {
        return host.startsWith("/");
    }

    public Path socketFile() {
        return Path.of(host, ".s.PGSQL." + port);
    }

    public Endpoint withPassword(String typed) {
        return new Endpoint(host, certifiedName, port, Optional.of(typed));
    }

    /** Without the password. */
    @Override
    public String toString() {
        return isSocket() ? socketFile().toString() : (host.contains(":") ? "[" + host + "]" : host) + ":" + port;
    }

    /** To be tried in turn, as a name may have one for IPv4 and one for IPv6. */
    List<String> addresses() throws UnknownHostException {
        return isSocket()
                ? List.of(socketFile().toString())
                : Stream.of(InetAddress.getAllByName(host))
                        .map(InetAddress::getHostAddress)
                        .toList();
    }
}

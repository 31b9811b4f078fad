package pgahead.util;

import io.prometheus.metrics.exporter.httpserver.HTTPServer;
import io.prometheus.metrics.model.registry.PrometheusRegistry;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.function.Consumer;

/** Serves metrics to Prometheus until it is closed. */
public final class MetricsServer implements AutoCloseable {
    private final HTTPServer server;

    /** Says where it serves them. */
    public MetricsServer(InetSocketAddress address, PrometheusRegistry registry, Consumer<String> notes)
            throws IOException {
        try {
            server = HTTPServer.builder()
                    .inetAddress(address.getAddress())
                    .port(address.getPort())
                    .registry(registry)
                    .buildAndStart();
        } catch (IOException failure) {
            throw new IOException(
                    "cannot serve metrics on " + address.getHostString() + ":" + address.getPort() + ": "
                            + failure.getMessage(),
                    failure);
        }
        notes.accept("serving metrics on http://" + address.getHostString() + ":" + server.getPort() + "/metrics");
    }

    @Override
    public void close() {
        server.close();
    }
}

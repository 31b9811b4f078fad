package pgahead.util;

import io.prometheus.metrics.exporter.httpserver.HTTPServer;
import io.prometheus.metrics.model.registry.PrometheusRegistry;
import java.io.IOException;
import java.net.InetSocketAddress;

/** Serves metrics to Prometheus. */
public final class MetricsServer {
    private MetricsServer() {}

    /** Serves until the process ends, and returns a line that says where. */
    public static String serve(InetSocketAddress address, PrometheusRegistry registry) throws IOException {
        try {
            int port = HTTPServer.builder()
                    .inetAddress(address.getAddress())
                    .port(address.getPort())
                    .registry(registry)
                    .buildAndStart()
                    .getPort();
            return "serving metrics on http://" + address.getHostString() + ":" + port + "/metrics";
        } catch (IOException failure) {
            throw new IOException(
                    "cannot serve metrics on " + address.getHostString() + ":" + address.getPort() + ": "
                            + failure.getMessage(),
                    failure);
        }
    }
}

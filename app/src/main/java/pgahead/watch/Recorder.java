package pgahead.watch;

import io.prometheus.metrics.model.registry.PrometheusRegistry;
import java.io.IOException;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import pgahead.postgres.client.Session;
import pgahead.postgres.live.LiveServer;
import pgahead.util.FollowerLog;
import pgahead.util.Io;
import pgahead.watch.disk.DiskLimit;

/** Takes what {@link Watch#recording} sees, one stretch after another. It is called on the sampling thread. */
public interface Recorder {
    /**
     * How to sample.
     *
     * @param isStopping whether the server is waiting for its clients to leave
     * @param mayBurst whether the disk may be timed, which no budget counts
     */
    record Options(
            Io.Supplier<Session> connect,
            BooleanSupplier isStopping,
            Optional<DiskLimit> paidLimit,
            boolean mayBurst,
            Optional<PrometheusRegistry> metrics,
            FollowerLog log) {}

    /** Asked after each look. */
    boolean isStretchOver();

    void add(Stretch stretch);

    void connected(LiveServer server) throws IOException;

    /** Every few seconds while it is connected. */
    void check(LiveServer server) throws IOException;

    /** After each attempt that has failed. */
    void lost();
}

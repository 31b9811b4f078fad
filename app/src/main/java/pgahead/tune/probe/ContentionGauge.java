package pgahead.tune.probe;

import java.io.IOException;
import java.util.Optional;
import pgahead.host.Volume;
import pgahead.measure.Samples;
import pgahead.postgres.client.Row;
import pgahead.postgres.client.Session;
import pgahead.postgres.settings.Feature;

/** Looks at what else a server and its disk are doing, while the probe itself reads nothing. */
final class ContentionGauge {
    /** A sleep ends as a read does: the session is woken, and then needs a processor. The server rounds it up to a millisecond. */
    private static final String SLEEPS = """
            pg_catalog.avg(us) - pg_catalog.min(us) AS delay_us
            FROM (SELECT 1e6 * pg_catalog.date_part('epoch', after - before) AS us
                  FROM (SELECT pg_catalog.clock_timestamp() AS before, pg_catalog.pg_sleep(0.0005), pg_catalog.clock_timestamp() AS after
                        FROM pg_catalog.generate_series(1, 32) OFFSET 0) AS sleeps) AS times""";

    private static final String READING =
            "SELECT pg_catalog.count(*) FROM pg_catalog.pg_stat_activity WHERE wait_event IN ('DataFileRead', 'DataFilePrefetch')";

    /** With io_uring, no process waits for each read. */
    private static final String OR_IN_RINGS =
            "SELECT greatest((" + READING + "), (SELECT pg_catalog.count(*) FROM pg_catalog.pg_aios"
                    + " WHERE state = 'SUBMITTED' AND operation = 'readv' AND pg_catalog.current_setting('io_method') = 'io_uring'))";

    private final Session session;
    private final Optional<Volume> volume;
    private final String sql;
    private final Samples wakeDelayUs = new Samples();
    private final Samples reading = new Samples();
    private final Samples otherIops = new Samples();

    /** The volume is the table's, where that is in sight. */
    ContentionGauge(Session session, int version, Optional<Volume> volume) {
        this.session = session;
        this.volume = volume;
        sql = "SELECT (" + (Feature.ASYNCHRONOUS_IO.isIn(version) ? OR_IN_RINGS : READING) + ") AS reading, " + SLEEPS;
    }

    /** It takes about 40 ms. */
    void look() throws IOException {
        Optional<Volume.Activity> before = volume.flatMap(Volume::activity);
        long startNanos = System.nanoTime();
        Row seen = session.rows(sql).getFirst();
        double seconds = (System.nanoTime() - startNanos) / 1e9;
        Optional<Volume.Activity> after = volume.flatMap(Volume::activity);
        wakeDelayUs.add(seen.decimal("delay_us"));
        reading.add(seen.decimal("reading"));
        otherIops.add(
                before.isPresent() && after.isPresent()
                        ? (after.get().requests() - before.get().requests()) / seconds
                        : 0);
    }

    /** It needs one look. Medians go with the probe's own, which leave out a passing burst of other work too. */
    Contention seen() {
        return new Contention(wakeDelayUs.median(), reading.mean(), otherIops.median());
    }
}

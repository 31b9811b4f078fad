package pgahead.postgres.readahead;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import org.junit.jupiter.api.Test;
import pgahead.stream.BlockSource;
import pgahead.stream.ReadMethod;
import pgahead.stream.ReadStream;
import pgahead.stream.StreamStatistics;
import pgahead.testkit.SimulatedDisk;

/** Where 19's rules differ from 18's by the timing of reads, which a trace of a real server cannot fix. */
class Pg19RulesTest {
    @Test
    void keepsItsDistanceThroughHitsWhere18Collapses() throws IOException {
        assertThat(scan(Rules.PG18, 7, 0).meanDistance()).isLessThan(3);
        assertThat(scan(Rules.PG19, 7, 0).meanDistance()).isGreaterThan(30);
    }

    @Test
    void growsOnlyWhileTheConsumerHasToWait() throws IOException {
        assertThat(scan(Rules.PG18, 1, 2_000_000).maxDistance()).isGreaterThanOrEqualTo(15);
        assertThat(scan(Rules.PG19, 1, 2_000_000).maxDistance()).isLessThanOrEqualTo(2);
    }

    private static StreamStatistics scan(Rules rules, int oneMissIn, long workNanos) throws IOException {
        SimulatedDisk disk = new SimulatedDisk(new SimulatedDisk.Model(700, 64, 0, 500, 0), 100_000, 1);
        long[] count = {0};
        BlockSource source = request -> {
            request.block(3 * count[0]);
            if (count[0] % oneMissIn != 0) {
                request.held(MemorySegment.NULL);
            }
            return count[0]++ < 5000;
        };
        try (ReadStream stream = disk.stream(
                source,
                rules.newPolicy(new ScanSettings(
                        16, 16, ScanSettings.PRODUCTION_PIN_SHARE_BLOCKS, false, ScanSettings.ROWS_PER_BLOCK)),
                ReadMethod.WORKER)) {
            while (stream.next()) {
                disk.work(workNanos);
            }
            return stream.statistics();
        }
    }
}

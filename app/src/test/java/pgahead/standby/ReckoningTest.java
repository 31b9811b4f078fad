package pgahead.standby;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.LongStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import pgahead.common.Units;
import pgahead.host.ClusterProcess;
import pgahead.wal.Lsn;
import pgahead.wal.WalReader;

/**
 * A real server's WAL, and a made-up count of read calls. The WAL has a hint without an image for each of 3,000 pages in
 * order, and changes every third.
 */
class ReckoningTest {
    private static final long SEGMENT_LSN = Lsn.parse("0/B00000");

    private Forecast forecast;
    private Reckoning reckoning;

    @BeforeEach
    void decode() throws IOException {
        forecast = new Forecast(
                WalReader.builder(Path.of("../packaging/rehearsal/cluster/pg_wal"))
                        .open(),
                SEGMENT_LSN,
                16_384,
                new Counts());
        reckoning = new Reckoning(forecast, 131_072, 0);
        forecast.extend(Long.MAX_VALUE, 0);
    }

    @Test
    void forecastsEachChangedPageOnceWithItsMaps() {
        assertThat(LongStream.range(0, forecast.needs.end())
                        .mapToObj(index -> forecast.relations
                                .fileOf(forecast.needs.key(index), 131_072)
                                .name()))
                .hasSize(1002)
                .containsOnlyOnce("16384_fsm", "16384_vm");
    }

    @Test
    void followsTheCountOfCallsAndIsCorrectedByAnAwaitedBlock() {
        reckoning.update(inSegment(300, Optional.empty()));
        // Some of the calls were for the WAL's own pages.
        assertThat(reckoning.index()).isBetween(285L, 299L);
        assertThat(reckoning.isPinpointed()).isFalse();

        reckoning.update(
                inSegment(300, Optional.of(new ClusterProcess.Wait("/data/base/5/99", 2000L * Units.BLOCK_BYTES))));
        assertThat(reckoning.index()).as("another file's block").isLessThan(300);

        reckoning.update(
                inSegment(300, Optional.of(new ClusterProcess.Wait("/data/base/5/16384", 2000L * Units.BLOCK_BYTES))));
        assertThat(reckoning.index()).isEqualTo(2000 / 3 + 2);
        reckoning.update(inSegment(400, Optional.empty()));
        assertThat(reckoning.index()).isBetween(760L, 768L);
    }

    @Test
    void neverPassesWhatHasBeenDecoded() {
        reckoning.update(inSegment(1_000_000, Optional.empty()));
        assertThat(reckoning.lsn()).isEqualTo(forecast.decodedLsn());
    }

    private static Sighting inSegment(long readCalls, Optional<ClusterProcess.Wait> awaited) {
        return new Sighting(
                FollowState.FOLLOWING_PROCESS,
                SEGMENT_LSN,
                SEGMENT_LSN + Units.MB,
                1,
                OptionalLong.of(readCalls),
                awaited);
    }
}

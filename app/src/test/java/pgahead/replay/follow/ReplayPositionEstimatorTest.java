package pgahead.replay.follow;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.LongStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import pgahead.postgres.datadir.ServerProcess;
import pgahead.util.Units;
import pgahead.wal.Lsn;
import pgahead.wal.WalReader;

/**
 * A real server's WAL, and a made-up count of read calls. The WAL has a hint without an image for each of 3,000 pages in
 * order, and changes every third.
 */
class ReplayPositionEstimatorTest {
    private static final long SEGMENT_LSN = Lsn.parse("0/B00000");

    private WalLookahead lookahead;
    private ReplayPositionEstimator estimator;

    @BeforeEach
    void decode() throws IOException {
        lookahead = new WalLookahead(
                WalReader.builder(Path.of("../packaging/rehearsal/cluster/pg_wal"))
                        .open(),
                SEGMENT_LSN,
                16_384,
                new Counts());
        estimator = new ReplayPositionEstimator(lookahead, 131_072, SEGMENT_LSN, 0);
        lookahead.extend(Long.MAX_VALUE, 0);
    }

    @Test
    void findsEachChangedPageOnceWithItsMaps() {
        assertThat(LongStream.range(0, lookahead.needs.end())
                        .mapToObj(index -> lookahead
                                .relations
                                .fileOf(lookahead.needs.key(index), 131_072)
                                .name()))
                .hasSize(1002)
                .containsOnlyOnce("16384_fsm", "16384_vm");
    }

    @Test
    void followsTheCountOfCallsAndIsCorrectedByAnAwaitedBlock() {
        estimator.update(inSegment(300, Optional.empty()));
        // Some of the calls were for the WAL's own pages.
        assertThat(estimator.index()).isBetween(285L, 299L);
        assertThat(estimator.isPinpointed()).isFalse();

        estimator.update(
                inSegment(300, Optional.of(new ServerProcess.Wait("/data/base/5/99", 2000L * Units.BLOCK_BYTES))));
        assertThat(estimator.index()).as("another file's block").isLessThan(300);

        estimator.update(
                inSegment(300, Optional.of(new ServerProcess.Wait("/data/base/5/16384", 2000L * Units.BLOCK_BYTES))));
        assertThat(estimator.index()).isEqualTo(2000 / 3 + 2);
        estimator.update(inSegment(400, Optional.empty()));
        assertThat(estimator.index()).isBetween(760L, 768L);
    }

    @Test
    void neverPassesWhatHasBeenDecoded() {
        estimator.update(inSegment(1_000_000, Optional.empty()));
        assertThat(estimator.lsn()).isEqualTo(lookahead.decodedLsn());
    }

    private static ReplayPosition inSegment(long readCalls, Optional<ServerProcess.Wait> awaited) {
        return new ReplayPosition(
                FollowState.FOLLOWING_PROCESS,
                SEGMENT_LSN,
                SEGMENT_LSN + Units.MB,
                1,
                OptionalLong.of(readCalls),
                awaited);
    }
}

package pgahead.index.follow;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import pgahead.index.btree.MadeUpIndex;
import pgahead.pagecache.PageId;
import pgahead.prefetch.SimulatedHost;
import pgahead.util.Units;

/** The follower's decisions, on a simulated disk that makes 16 reads at once. */
class ScanPredictorTest {
    private final MadeUpIndex index = MadeUpIndex.scattered(1, 300_000, 5_000_000, 366);
    private final SimulatedServer server = new SimulatedServer(index, 16, 64 * Units.MB);

    @Test
    void aLongScanGetsMostOfTheDisk() throws IOException {
        learn();
        assertThat(speedUp(List.of(part(50_000, 5000)))).isGreaterThan(12);
        assertThat(speedUp(List.of(LongStream.range(0, 5000)
                        .map(step -> index.order[90_000 - (int) step])
                        .toArray())))
                .isGreaterThan(12);
        assertThat(speedUp(List.of(part(100_000, 5000), part(110_000, 5000), part(120_000, 5000), part(130_000, 5000))))
                .isGreaterThan(14);
        assertThat(index.scans).isOne();
        assertThat(server.log)
                .anyMatch(line ->
                        line.matches(".*1 scan ended, having used 9\\d%.* Most was for scans of 1663/5/20001 .*"));
    }

    @Test
    void limitsWasteLittleAndTheCountsAreTrue() throws IOException {
        learn();
        Random random = new Random(2);
        long rows = 1000;
        for (int scan = 0; scan < 40; scan++) {
            int limit = (int) Math.pow(10, random.nextDouble(1, 4));
            server.run(List.of(part(random.nextInt(280_000), limit)));
            rows += limit;
        }
        IndexStatus status = server.follower.status();
        assertThat(status.prefetched())
                .isEqualTo(server.host.prefetchedBlocks)
                .isEqualTo(status.used() + status.unused());
        assertThat(status.used()).isBetween(rows * 9 / 10, rows);
        assertThat(status.unused()).isLessThan(status.used() / 4);
    }

    @Test
    void scansThatAlwaysEndAlikeWasteLittleAndOneThatGoesOnStillGains() throws IOException {
        learn();
        for (int scan = 0; scan < 30; scan++) {
            server.run(List.of(part(scan * 1000, 70)));
        }
        long before = server.follower.status().unused();
        for (int scan = 0; scan < 10; scan++) {
            server.run(List.of(part(scan * 1000, 70)));
        }
        assertThat(server.follower.status().unused() - before).isLessThanOrEqualTo(10 * 5);
        assertThat(speedUp(List.of(part(50_000, 5000)))).isGreaterThan(10);
    }

    @Test
    void lookUpsAndScansInTableOrderGetNothing() throws IOException {
        server.run(List.of(LongStream.range(0, 3000).toArray()));
        assertThat(index.scans).isZero();
        server.run(List.of(new Random(3).longs(20_000, 0, 5_000_000).toArray()));
        assertThat(server.host.prefetchedBlocks).isZero();
        assertThat(index.scans).isOne();
    }

    @Test
    void blocksInSharedBuffersAreNotReadForLong() throws IOException {
        learn();
        long before = server.host.prefetchedBlocks;
        IntStream.range(50_000, 70_000)
                .filter(entry -> entry % 5 != 0)
                .forEach(entry -> server.inSharedBuffers.add(new PageId(MadeUpIndex.TABLE, index.order[entry])));
        server.run(List.of(part(50_000, 20_000)));
        assertThat(server.host.prefetchedBlocks - before).isBetween(1L, 2000L);
    }

    @Test
    void neighboursAreReadTogether() throws IOException {
        long[] order = new Random(4)
                .longs(10_000, 0, 5_000_000)
                .flatMap(block -> LongStream.of(block + 2, block, block + 3, block + 1))
                .toArray();
        SimulatedServer own = new SimulatedServer(new MadeUpIndex(order, 200), 16, Units.MB);
        own.run(List.of(Arrays.copyOf(order, 10_000)));
        assertThat(own.host.prefetchedBlocks).isGreaterThan(9000);
        assertThat(own.host.prefetchRequests).isLessThan(own.host.prefetchedBlocks * 3 / 10);
    }

    @Test
    void aNarrowDiskGetsNoLongQueue() throws IOException {
        SimulatedServer own = new SimulatedServer(index, 2, 64 * Units.MB);
        own.run(List.of(part(0, 20_000)));
        assertThat(own.host.prefetchedBlocks).isGreaterThan(19_000);
        assertThat(own.host.longestReadNanos).isLessThan(10 * SimulatedServer.LATENCY_NANOS);
    }

    @Test
    void aSaturatedDiskIsLeftAlone() throws IOException {
        learn();
        long before = server.host.prefetchedBlocks;
        SimulatedHost.Application application = server.host.application(200, 1, 0);
        server.run(List.of(part(50_000, 1000)));
        assertThat(server.host.prefetchedBlocks - before).isLessThan(application.reads / 25);
        application.stop();
        assertThat(speedUp(List.of(part(100_000, 5000)))).isGreaterThan(10);
    }

    @Test
    void noReadIsAddedOnceTheScanHasEnded() throws IOException {
        learn();
        server.run(List.of(part(50_000, 20_000)));
        assertThat(server.host.lastPrefetchNanos - server.endNanos).isLessThan(3 * SimulatedServer.LATENCY_NANOS);
    }

    @Test
    void whatItSaysThatItSavedIsTrue() throws IOException {
        learn();
        double before = server.follower.status().savedSeconds();
        double saved = (double) (3000 * SimulatedServer.LATENCY_NANOS - server.run(List.of(part(50_000, 3000)))) / 1e9;
        assertThat(server.follower.status().savedSeconds() - before).isBetween(0.9 * saved, 1.1 * saved);
    }

    @Test
    void aDiskThatHasBecomeSlowerIsStillUsed() throws IOException {
        learn();
        server.host.extraNanos = 4_000_000;
        assertThat(speedUp(List.of(part(50_000, 5000)))).isGreaterThan(2);
        assertThat(server.follower.status().pauses()).isZero();
    }

    @Test
    void anIndexThatDoesNotFitIsNamedAndNotRead() throws IOException {
        SimulatedServer own = new SimulatedServer(index, 16, 100 * Units.KB);
        own.run(List.of(part(0, 1000)));
        assertThat(index.scans).isZero();
        assertThat(own.log).singleElement().asString().contains("1663/5/20001", "--memory");
    }

    private void learn() throws IOException {
        server.run(List.of(part(0, 1000)));
    }

    private long[] part(int from, int entries) {
        return Arrays.copyOfRange(index.order, from, from + entries);
    }

    private double speedUp(List<long[]> scans) throws IOException {
        return (double) (scans.stream().mapToLong(blocks -> blocks.length).sum() * SimulatedServer.LATENCY_NANOS)
                / (double) server.run(scans);
    }
}

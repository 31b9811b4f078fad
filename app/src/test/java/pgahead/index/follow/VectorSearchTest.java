package pgahead.index.follow;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import pgahead.index.catalog.Schema;
import pgahead.index.chase.Purpose;
import pgahead.index.hnsw.MadeUpGraph;
import pgahead.index.rehearsal.MadeUpTable;
import pgahead.pagecache.PageId;
import pgahead.util.Units;

/** Searches of a graph, on a simulated disk that makes 32 reads at once. */
class VectorSearchTest {
    private static final MadeUpTable TABLE = new MadeUpTable(20_000, MadeUpGraph.ELEMENTS, 20, 0, List.of(row -> row));

    private MadeUpGraph graph;
    private SimulatedServer server;
    private double readsOverNeeded;

    @ParameterizedTest
    @CsvSource({
        "16, 1, false, 50, 6",
        "16, 4, false, 50, 6",
        "16, 1, true, 50, 4",
        "6, 2, false, 200, 3",
        "40, 1, false, 300, 8"
    })
    void aColdSearchGainsAndWastesLittle(int m, int perPage, boolean hasListsApart, int width, double leastSpeedUp)
            throws IOException {
        start(m, perPage, hasListsApart);
        assertThat(speedUp(graph.search(1, width, TABLE))).isGreaterThan(leastSpeedUp);
        assertThat(readsOverNeeded).isLessThan(1.2);
        IndexStatus status = server.follower.status();
        assertThat(status.savedByPurpose().get(Purpose.VECTOR_SEARCH)).isGreaterThan(0.9 * status.savedSeconds());
        assertThat(status.savedByPurpose().get(Purpose.SCAN))
                .as("the result's rows")
                .isPositive();
    }

    @Test
    void pagesInSharedBuffersDoNotMisleadIt() throws IOException {
        start(16, 1, false);
        List<PageId> search = graph.search(2, 100, TABLE);
        Random random = new Random(1);
        search.stream().filter(_ -> random.nextInt(5) == 0).forEach(server.inSharedBuffers::add);
        assertThat(speedUp(search)).isGreaterThan(4);
        assertThat(readsOverNeeded)
                .as("a quarter more is the pages in shared buffers")
                .isLessThan(1.35);
    }

    @Test
    void anUnknownVersionIsLeftAloneAndNamedOnce() throws IOException {
        start(16, 1, false);
        graph.version = 2;
        speedUp(graph.search(1, 20, TABLE));
        speedUp(graph.search(2, 20, TABLE));
        assertThat(server.host.prefetchedBlocks).isZero();
        assertThat(server.log).singleElement().asString().contains("1663/5/30000", "version 2", "left alone");
    }

    /** For a longer run: -Dfuzz.trials=100000. */
    @Test
    void damagedPagesCostOnlyReads() throws IOException {
        start(8, 3, false);
        for (int trial = 0; trial < Integer.getInteger("fuzz.trials", 1500) / 30; trial++) {
            graph.damage = new Random(trial);
            speedUp(graph.search(trial, 30, TABLE));
            assertThat(readsOverNeeded).as("seed %d", trial).isLessThan(1.5);
        }
        assertThat(server.host.prefetchedBlocks).isPositive();
    }

    private void start(int m, int perPage, boolean hasListsApart) {
        server = new SimulatedServer(
                isCached -> graph = new MadeUpGraph(m, perPage, hasListsApart, List.of(TABLE), isCached),
                new Schema(
                        Map.of(TABLE.table.file(), TABLE.table),
                        Map.of(MadeUpGraph.INDEX, TABLE.table.file()),
                        Map.of()),
                List.of(),
                32,
                0);
    }

    private double speedUp(List<PageId> search) throws IOException {
        List<PageId> pages = search.stream().distinct().toList();
        server.host.evictAll();
        server.neededBlocks = 0;
        long bytesBefore = server.host.counters().readBytes();
        long nanos = server.runAsItIs(List.of(pages));
        readsOverNeeded = (double) (server.host.counters().readBytes() - bytesBefore)
                / Units.BLOCK_BYTES
                / (double) server.neededBlocks;
        return (double) (server.neededBlocks * SimulatedServer.LATENCY_NANOS) / (double) nanos;
    }
}

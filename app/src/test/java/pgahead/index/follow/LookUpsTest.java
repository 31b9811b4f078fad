package pgahead.index.follow;

import static org.assertj.core.api.Assertions.assertThat;
import static pgahead.index.rehearsal.MadeUpQueries.CUSTOMER;
import static pgahead.index.rehearsal.MadeUpQueries.ID;
import static pgahead.index.rehearsal.MadeUpQueries.RANK;
import static pgahead.index.rehearsal.MadeUpQueries.STATE;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import pgahead.index.chase.Purpose;
import pgahead.index.rehearsal.MadeUpPages;
import pgahead.index.rehearsal.MadeUpQueries;
import pgahead.index.rehearsal.MadeUpTable;
import pgahead.index.rehearsal.Rehearsal;
import pgahead.pagecache.PageId;
import pgahead.postgres.datadir.RelationFile;
import pgahead.prefetch.SimulatedHost;
import pgahead.util.Units;

/** Queries that are followed by their rows and keys, on a simulated disk that makes 16 reads at once. */
class LookUpsTest {
    private record Outcome(double speedUp, double readsOverNeeded) {}

    private static final int ROWS = 400_000;
    private static final MadeUpQueries QUERIES = new MadeUpQueries(ROWS);

    private Random damage;
    private final SimulatedServer server = new SimulatedServer(
            isCached -> new MadeUpPages(QUERIES.tables(), isCached) {
                @Override
                public boolean read(RelationFile relation, long block, byte[] page) {
                    boolean exists = super.read(relation, block, page);
                    for (int count = damage == null || damage.nextInt(4) > 0 ? 0 : damage.nextInt(200);
                            count > 0;
                            count--) {
                        page[damage.nextBoolean() ? damage.nextInt(200) : damage.nextInt(page.length)] =
                                (byte) damage.nextInt();
                    }
                    return exists;
                }
            },
            new MadeUpPages(QUERIES.tables(), _ -> true).schema,
            QUERIES.tables().stream().flatMap(table -> table.files().stream()).toList(),
            16,
            0);

    @Test
    void theFirstScanOfAnIndexGainsWithoutLearningIt() throws IOException {
        assertGains(cold(QUERIES.indexScan(RANK, 1000, 3000, _ -> List.of())), 11);
        assertThat(server.log).noneMatch(line -> line.contains("learn") || line.contains("--memory"));
    }

    @Test
    void aJoinIsFollowedThroughSeveralTables() throws IOException {
        assertGains(cold(QUERIES.indexScan(RANK, 1000, 2000, QUERIES::customerOf)), 12);
        assertGains(
                cold(QUERIES.indexScan(
                        RANK,
                        9000,
                        2000,
                        order -> Stream.concat(
                                        QUERIES.customerOf(order).stream(),
                                        QUERIES
                                                .customer((int) QUERIES.customers.value(
                                                        (int) QUERIES.orders.value(order, CUSTOMER), 1))
                                                .stream())
                                .toList())),
                12);
        IndexStatus status = server.follower.status();
        assertThat(status.savedByPurpose().get(Purpose.JOIN))
                .isGreaterThan(status.savedByPurpose().get(Purpose.SCAN));
        assertThat(status.inAll())
                .matches(
                        "removed about 9\\d% of the wait for single pages .*: joins \\d+%, scans \\d+%\\. Still waited for: .*");
    }

    @Test
    void allMatchesOfALookUpAreFetched() throws IOException {
        MadeUpTable orders = QUERIES.orders;
        assertGains(
                cold(QUERIES.indexScan(RANK, 1000, 1500, order -> {
                    int first = orders.entryOf(CUSTOMER, order);
                    return QUERIES.indexScan(
                            CUSTOMER, first, orders.entryOf(CUSTOMER, order + 1L) - first, _ -> List.of());
                })),
                9);
    }

    @Test
    void anIndexOnlyLookUpFetchesNoRows() throws IOException {
        assertGains(
                cold(QUERIES.indexScan(
                        RANK,
                        1000,
                        2000,
                        order -> QUERIES.customers.descentTo(ID, (int) QUERIES.orders.value(order, CUSTOMER)))),
                11);
    }

    @Test
    void aFilterIsLearnedAndServesTheNextRun() throws IOException {
        IntFunction<List<PageId>> filtered =
                order -> QUERIES.orders.value(order, STATE) == 3 ? QUERIES.customerOf(order) : List.of();
        assertGains(cold(QUERIES.indexScan(RANK, 1000, 4000, filtered)), 9);
        assertThat(cold(QUERIES.indexScan(RANK, 9000, 400, filtered)).speedUp()).isGreaterThan(6);
    }

    @Test
    void aFilterThatCannotBeLearnedStopsTheChaseAndNotTheScan() throws IOException {
        Outcome outcome = cold(QUERIES.indexScan(
                RANK,
                1000,
                4000,
                order -> MadeUpTable.scattered(order, 99, 20) == 0 ? QUERIES.customerOf(order) : List.of()));
        assertGains(outcome, 4);
    }

    @Test
    void aChaseThatTheQueryGivesUpIsGivenUpToo() throws IOException {
        int[] rows = {0};
        Outcome outcome = cold(
                QUERIES.indexScan(RANK, 1000, 6000, order -> rows[0]++ < 200 ? QUERIES.customerOf(order) : List.of()));
        assertGains(outcome, 10);
    }

    @Test
    void anOuterSideWhoseOwnReadsAreNotSeenIsFound() throws IOException {
        List<PageId> sequential = QUERIES.indexScan(ID, 0, 2500, QUERIES::customerOf);
        assertGains(withOrdersCached(sequential), 10);
        assertGains(withOrdersCached(QUERIES.indexScan(ID, 200_000, 2500, QUERIES::upkeepOf)), 7);
        assertThat(server.follower.status().savedByPurpose().get(Purpose.INDEX_UPKEEP))
                .isPositive();
    }

    @Test
    void aBitmapScanIsFollowedByItsRangeOfKeys() throws IOException {
        assertGains(cold(QUERIES.bitmapScan(100_000, 2000, QUERIES::customerOf)), 8);
    }

    @Test
    void halfOfThePagesMayBeCached() throws IOException {
        List<PageId> query = QUERIES.indexScan(RANK, 1000, 3000, QUERIES::customerOf);
        server.host.evictAll();
        Random random = new Random(1);
        query.stream().distinct().filter(_ -> random.nextBoolean()).forEach(this::cache);
        assertGains(run(query), 9);
    }

    @Test
    void whatWasReadAheadAndThenEvictedIsReadAgain() throws IOException {
        server.host.at(server.host.nanos() + SimulatedHost.SECOND / 4, server.host::evictAll);
        assertThat(cold(QUERIES.indexScan(RANK, 1000, 4000, QUERIES::customerOf))
                        .speedUp())
                .isGreaterThan(11);
    }

    @Test
    void shortScansGainAndSoonWasteLittle() throws IOException {
        for (int round = 0; round < 2; round++) {
            List<PageId> load = new ArrayList<>();
            for (int scan = 0; scan < 60; scan++) {
                load.addAll(
                        QUERIES.indexScan(RANK, 3000 * scan + 1500 * round, scan % 3 == 0 ? 100 : 25, _ -> List.of()));
            }
            Outcome outcome = cold(load);
            assertThat(outcome.speedUp()).isGreaterThan(3.5);
            assertThat(outcome.readsOverNeeded()).isLessThan(1.25);
        }
    }

    @Test
    void singleLookUpsCostTheDiskNextToNothing() throws IOException {
        server.runsShortStatements = true;
        List<PageId> load = new ArrayList<>();
        new Random(2)
                .ints(4000, 0, ROWS)
                .forEach(order -> load.addAll(QUERIES.indexScan(ID, order, 1, QUERIES::customerOf)));
        Outcome outcome = cold(load);
        assertThat(outcome.readsOverNeeded()).isLessThan(1.01);
        assertThat(outcome.speedUp()).isGreaterThan(0.97);
    }

    /** For a longer run: -Dfuzz.trials=100000. */
    @Test
    void damagedPagesCostOnlyReads() throws IOException {
        for (int trial = 0; trial < Integer.getInteger("fuzz.trials", 1500) / 100; trial++) {
            damage = new Random(trial);
            List<PageId> query = switch (trial % 3) {
                case 0 -> QUERIES.indexScan(RANK, 100 * trial % 300_000, 300, QUERIES::customerOf);
                case 1 -> QUERIES.bitmapScan(100 * trial % 300_000, 300, QUERIES::customerOf);
                default -> QUERIES.indexScan(ID, 100 * trial % 300_000, 300, QUERIES::upkeepOf);
            };
            assertThat(cold(query).readsOverNeeded()).as("seed %d", trial).isLessThan(2.5);
        }
        assertThat(server.host.prefetchedBlocks).isPositive();
    }

    @Test
    void theRehearsalGoesThroughScansJoinsAndUpkeep() throws IOException {
        assertThat(new Rehearsal(SimulatedServer.CLUSTER).play().savedByPurpose())
                .allSatisfy((purpose, seconds) -> assertThat(seconds > 0)
                        .as("%s", purpose)
                        .isEqualTo(purpose != Purpose.TOAST && purpose != Purpose.VECTOR_SEARCH));
    }

    private static void assertGains(Outcome outcome, double leastSpeedUp) {
        assertThat(outcome.speedUp()).as("%s", outcome).isGreaterThan(leastSpeedUp);
        assertThat(outcome.readsOverNeeded()).as("%s", outcome).isLessThan(1.25);
    }

    /** As if the kernel had read them ahead. */
    private Outcome withOrdersCached(List<PageId> query) throws IOException {
        server.host.evictAll();
        query.stream()
                .filter(page -> page.relation().equals(QUERIES.orders.table.file()))
                .forEach(this::cache);
        return run(query);
    }

    private void cache(PageId page) {
        server.host.cache(SimulatedServer.pathOf(page), page.block());
    }

    private Outcome cold(List<PageId> query) throws IOException {
        server.host.evictAll();
        return run(query);
    }

    /** Shared buffers keep each page for the rest of the query. */
    private Outcome run(List<PageId> query) throws IOException {
        List<PageId> pages = query.stream().distinct().toList();
        long needed = pages.stream()
                .filter(page -> !server.host.isCached(SimulatedServer.pathOf(page), page.block()))
                .count();
        long bytesBefore = server.host.counters().readBytes();
        long nanos = server.runAsItIs(List.of(pages));
        return new Outcome(
                (double) (needed * SimulatedServer.LATENCY_NANOS) / (double) nanos,
                (double) (server.host.counters().readBytes() - bytesBefore) / Units.BLOCK_BYTES / (double) needed);
    }
}

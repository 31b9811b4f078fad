package pgahead.index.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import pgahead.index.btree.BtreePage;
import pgahead.index.btree.Descender;
import pgahead.index.btree.IndexLevel;
import pgahead.index.rows.Address;
import pgahead.index.rows.Column;
import pgahead.index.rows.HeapPage;
import pgahead.index.rows.Row;
import pgahead.index.rows.Value;
import pgahead.pagecache.ClusterPages;
import pgahead.postgres.client.Session;
import pgahead.postgres.datadir.ClusterFiles;
import pgahead.postgres.datadir.DataDirectory;
import pgahead.postgres.datadir.RelationFile;
import pgahead.postgres.scratch.ScratchCluster;
import pgahead.postgres.scratch.Servers;
import pgahead.prefetch.budget.Budgets;
import pgahead.stream.engine.Clock;
import pgahead.util.FollowerLog;
import pgahead.util.LoadLimit;
import pgahead.util.Units;
import pgahead.wal.Fork;

/** Real servers' catalogs, rows and keys, read from their files. */
class CatalogIT {
    private static final int ROWS = 6000;

    private static final List<String> KEYS = List.of(
            "small",
            "big DESC",
            "id",
            "word",
            "word COLLATE \"und-x-icu\"",
            "padded",
            "label",
            "day, moment DESC",
            "sparse NULLS FIRST, big",
            "sparse DESC NULLS LAST",
            "price",
            "ratio",
            "few",
            "few, word",
            "late",
            "mood");

    private final List<String> log = new ArrayList<>();
    private final byte[] buffer = new byte[Units.BLOCK_BYTES];
    private ClusterPages pages;
    private Schemas schemas;
    private long database;
    private long nowNanos;

    @AfterEach
    void closeFiles() {
        if (pages != null) {
            pages.closeFilesOlderThan(0);
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {13, 14, 15, 16, 17, 18, 19})
    void everyRowIsFoundByItsKeysAndItsToastByItsPointer(int version) throws Exception {
        try (ScratchCluster server = Servers.cluster(version)) {
            server.start("fsync = off\nautovacuum = off\n");
            try (Session session = server.connect()) {
                for (String statement : List.of(
                        "CREATE TYPE mood AS ENUM ('low', 'high')",
                        "CREATE TABLE t (small smallint, gone text, big bigint, id uuid, word text, padded char(12), label name, day date,"
                                + " moment timestamptz, sparse int, price numeric, ratio float8, few int, mood mood, body text) WITH (fillfactor = 80)",
                        "ALTER TABLE t ALTER body SET STORAGE EXTERNAL",
                        "INSERT INTO t SELECT hashint4(n) % 30000, repeat('g', n % 300), hashint4(n) * 1000003::bigint, md5(n::text)::uuid,"
                                + " translate(left(md5(n::text), 3 + n % 20), 'abc01', 'Zé_-A'), left(md5(n::text), n % 12), md5(n::text),"
                                + " date '2000-01-01' + hashint4(n) % 40, now() + hashint4(n) * interval '1 s', CASE WHEN n % 3 > 0 THEN hashint4(n) END,"
                                + " hashint4(n) * 10::numeric ^ (n % 9 - 6), hashint4(n) / 7.0, n % 3, (ARRAY['low', 'high'])[1 + n % 2]::mood,"
                                + " CASE WHEN n % 100 = 0 THEN repeat(md5(n::text), 150) END FROM generate_series(1, "
                                + ROWS + ") AS n",
                        "ALTER TABLE t DROP gone, ADD late int, ADD remark text",
                        "UPDATE t SET late = small WHERE few = 1",
                        "VACUUM t")) {
                    session.execute(statement);
                }
                // Not every build has ICU.
                boolean hasIcu = !session.rows("SELECT FROM pg_collation WHERE collname = 'und-x-icu'")
                        .isEmpty();
                List<String> keys = KEYS.stream()
                        .filter(key -> hasIcu || !key.contains("icu"))
                        .toList();
                for (String key : keys) {
                    session.execute("CREATE INDEX ON t (" + key + ")");
                }
                session.execute("CREATE INDEX ON t USING hash (few)");
                session.execute("UPDATE t SET remark = 'in place' WHERE small % 10 = 0");
                session.execute("VACUUM t");
                open(server, session);

                Table table = tableNamed(session, "t");
                assertThat(table.indexes()).hasSameSizeAs(keys);
                assertThat(schemas.nameOf(table.file())).contains("public.t");
                List<Row> rows = rowsAsIndexed(table);
                assertThat(rows).hasSize(ROWS);
                Descender descender = new Descender(pages, Clock.SYSTEM);
                for (Btree index : table.indexes()) {
                    List<Row> lost = new ArrayList<>();
                    for (Row row : rows) {
                        if (!addressesOf(descender, index, index.keyOf(row), row.address())
                                .contains(row.address())) {
                            lost.add(row);
                        }
                    }
                    assertThat(lost.size())
                            .as("rows not found in %s", schemas.nameOf(index.file()))
                            .isZero();
                }

                Table toast = tableNamed(
                        session, session.value("SELECT reltoastrelid::regclass FROM pg_class WHERE relname = 't'"));
                List<Value> pointers = rows.stream()
                        .map(row -> row.value(14))
                        .filter(value -> !value.isNull())
                        .toList();
                assertThat(pointers)
                        .hasSize(ROWS / 100)
                        .allMatch(toast::mayBeSearchedFor)
                        .noneMatch(table::mayBeSearchedFor);
                Btree chunks = toast.indexes().getFirst();
                for (Value pointer : pointers) {
                    assertThat(addressesOf(descender, chunks, new Value[] {pointer}, Address.FIRST))
                            .hasSize(3);
                }
                assertThat(log).isEmpty();
            }
        }
    }

    @Test
    void followsChangesToTheSchemaAndToTheCatalogsOwnFiles() throws Exception {
        try (ScratchCluster server = Servers.cluster(18)) {
            server.start("fsync = off\nautovacuum = off\nallow_in_place_tablespaces = on\n");
            try (Session session = server.connect()) {
                session.execute("CREATE TABLE t AS SELECT 1::smallint AS n");
                open(server, session);
                Table before = tableNamed(session, "t");
                assertThat(before.columns()).extracting(Column::lengthBytes).containsExactly(2);

                for (String statement : List.of(
                        "CREATE TABLESPACE other LOCATION ''",
                        "ALTER TABLE t ALTER n TYPE bigint, ADD word text, SET TABLESPACE other",
                        "ALTER TABLE t RENAME TO renamed",
                        "CREATE UNIQUE INDEX ON renamed (lower(word), n) INCLUDE (word) WHERE n > 0",
                        "VACUUM FULL pg_class, pg_attribute, pg_index",
                        "BEGIN",
                        "ALTER TABLE renamed ALTER n TYPE int",
                        "ROLLBACK",
                        "SELECT count(*) FROM pg_class, pg_attribute WHERE attrelid = pg_class.oid",
                        "SELECT count(*) FROM pg_index",
                        "CHECKPOINT")) {
                    session.execute(statement);
                }
                nowNanos += 1_000_000_000;
                schemas.refresh(Optional.of(database));
                Table after = tableNamed(session, "renamed");
                assertThat(schemas.of(before.file()).tableOf(before.file())).isEmpty();
                assertThat(after.columns()).extracting(Column::lengthBytes).containsExactly(8, -1);
                assertThat(after.indexes())
                        .singleElement()
                        .returns(List.of(-1, 0, 1), Btree::tableColumns)
                        .returns(0, Btree::plainKeys)
                        .matches(index -> index.isPartial()
                                && index.isUnique()
                                && index.keys().size() == 2);
            }
        }
    }

    private void open(ScratchCluster server, Session session) throws IOException {
        session.execute("CHECKPOINT");
        ClusterFiles cluster = ClusterFiles.of(DataDirectory.at(server.dataDirectory()));
        pages = new ClusterPages(cluster, new Budgets(LoadLimit.UNLIMITED));
        Clock still = new Clock() {
            @Override
            public long nanos() {
                return nowNanos;
            }

            @Override
            public void sleepUntil(long deadlineNanos) {
                nowNanos = deadlineNanos;
            }
        };
        schemas = new Schemas(cluster, pages, new FollowerLog(log::add, Duration.ofSeconds(1), still), still);
        database = Long.parseLong(session.value("SELECT oid FROM pg_database WHERE datname = current_database()"));
        schemas.refresh(Optional.empty());
    }

    private Table tableNamed(Session session, String name) throws IOException {
        String[] numbers = session.value(
                        "SELECT concat_ws(' ', coalesce(nullif(reltablespace, 0), 1663), relfilenode) FROM pg_class WHERE oid = '"
                                + name + "'::regclass")
                .split(" ", -1);
        RelationFile file =
                new RelationFile(Long.parseLong(numbers[0]), database, Long.parseLong(numbers[1]), Fork.MAIN, 0);
        return schemas.of(file).tableOf(file).orElseThrow();
    }

    /** Each under the address that the indexes have for it, which is that of its first version in the page. */
    private List<Row> rowsAsIndexed(Table table) throws IOException {
        List<Row> rows = new ArrayList<>();
        List<Long> addresses = new ArrayList<>();
        pages.scan(table.indexes().getFirst().file(), (_, bytes) -> {
            BtreePage.of(bytes)
                    .filter(page -> page.level() == 0)
                    .ifPresent(leaf -> LongStream.of(
                                    leaf.entries(leaf.firstLine(), leaf.endLine(), false, BtreePage.Habits.EVERY_ENTRY)
                                            .addresses())
                            .forEach(addresses::add));
            return true;
        });
        for (long address : addresses) {
            pages.read(table.file(), Address.blockOf(address), buffer);
            rows.add(new HeapPage(buffer, Address.blockOf(address), table.columns())
                    .newestVersion(Address.itemOf(address)));
        }
        return rows;
    }

    /** Those that have the key, in the leaf that it leads to. */
    private List<Long> addressesOf(Descender descender, Btree index, Value[] key, long address) throws IOException {
        Descender.Stop stop = descender.descend(index, key, address, IndexLevel.LEAVES);
        // The kernel may have dropped a page since it was written.
        for (;
                !stop.hasArrived() && stop.block() >= 0;
                stop = descender.descend(index, key, address, IndexLevel.LEAVES)) {
            assertThat(pages.read(index.file(), stop.block(), buffer)).isTrue();
            descender.expectArrivals();
        }
        BtreePage leaf = BtreePage.read(pages, new IndexLevel(index.file(), IndexLevel.LEAVES), stop.block())
                .orElseThrow();
        Descender.Matches matches = descender.matches(index, key, leaf);
        return LongStream.of(leaf.entries(matches.fromLine(), matches.toLine(), false, BtreePage.Habits.EVERY_ENTRY)
                        .addresses())
                .boxed()
                .toList();
    }
}

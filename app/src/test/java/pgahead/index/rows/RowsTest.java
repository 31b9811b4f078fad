package pgahead.index.rows;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Chars;
import net.jqwik.api.constraints.StringLength;
import org.junit.jupiter.api.Test;
import pgahead.index.btree.BtreePage;
import pgahead.index.rehearsal.MadeUpQueries;
import pgahead.index.rehearsal.MadeUpTable;
import pgahead.util.Units;

/** What must hold of any bytes. Real servers' rows and keys are tested in {@code CatalogIT}. */
class RowsTest {
    private static final long[] TYPES = {16, 17, 18, 19, 20, 21, 23, 25, 26, 700, 701, 1042, 1700, 2275, 2950, 99_999};
    private static final int[] LENGTHS = {-3, -2, -1, -1, -1, 0, 1, 2, 3, 4, 8, 16, 64, 30_000};

    /** For a longer run: -Dfuzz.trials=1000000. */
    @Test
    void anyPageWithAnyColumnsGivesABoundedAnswer() {
        MadeUpQueries queries = new MadeUpQueries(2000);
        MadeUpTable orders = queries.orders;
        Random random = new Random(1);
        long values = 0;
        for (int trial = 0; trial < 4 * Integer.getInteger("fuzz.trials", 1500); trial++) {
            byte[] page = new byte[Units.BLOCK_BYTES];
            orders.write(trial % 2 == 0 ? orders.pageOf(trial % 2000) : orders.leafOf(1, trial % 2000), page);
            int stretch = 1 << random.nextInt(5, 14);
            for (int count = random.nextInt(stretch / 2); count > 0; count--) {
                int offset = random.nextInt(stretch);
                page[random.nextInt(4) == 0 ? offset : page.length - 1 - offset] =
                        (byte) (random.nextBoolean() ? random.nextInt() : random.nextInt(20));
            }
            List<Column> columns = Stream.generate(() -> Column.of(
                            TYPES[random.nextInt(TYPES.length)],
                            LENGTHS[random.nextInt(LENGTHS.length)],
                            "csidx".charAt(random.nextInt(5))))
                    .limit(random.nextInt(1, 32))
                    .toList();
            HeapPage heap = new HeapPage(page, 7, columns);
            assertThat(heap.rows().size()).isLessThanOrEqualTo(HeapPage.MAX_ITEMS);
            for (Row row : heap.rows()) {
                assertThat(row.block() == 7 && row.width() <= columns.size() && heap.freshness(row) >= 0)
                        .isTrue();
                values += row.width();
            }
            Row newest = heap.newestVersion(random.nextInt(-1, 30));
            assertThat(newest == null || newest.block() == 7).isTrue();
            for (BtreePage leaf : BtreePage.of(page).stream().toList()) {
                for (int line = 0; line < leaf.endLine(); line++) {
                    values += leaf.values(line, columns, columns.size()).length;
                }
            }
        }
        assertThat(values).isPositive();
    }

    @Property(seed = "1")
    void everyLikenessOfACollationIsAnOrder(
            @ForAll TextOrder order,
            @ForAll @Chars({'a', 'A', 'b', 'é', 'e', '1', '-', '_', ' ', '€'}) @StringLength(max = 3) String first,
            @ForAll @Chars({'a', 'A', 'b', 'é', 'e', '1', '-', '_', ' ', '€'}) @StringLength(max = 3) String second,
            @ForAll @Chars({'a', 'A', 'b', 'é', 'e', '1', '-', '_', ' ', '€'}) @StringLength(max = 3) String third) {
        assertThat(compare(order, first, second)).isEqualTo(-compare(order, second, first));
        assertThat(compare(order, first, second) == 0).isEqualTo(first.equals(second));
        if (compare(order, first, second) == compare(order, second, third)) {
            assertThat(compare(order, first, third)).isEqualTo(compare(order, first, second));
        }
    }

    @Property(seed = "1")
    void integersOfAnyWidthAreEqualAndDoublesKeepTheirOrder(
            @ForAll short small, @ForAll double one, @ForAll double other) {
        ByteBuffer tuple = ByteBuffer.wrap(new byte[32]).order(ByteOrder.LITTLE_ENDIAN);
        tuple.putShort(0, small)
                .putInt(4, small)
                .putLong(8, small)
                .putDouble(16, one)
                .putDouble(24, other);
        byte[] bytes = new byte[32];
        tuple.get(0, bytes);
        Column float8 = Column.of(701, 8, 'd');
        Value[] values = new Tuple(-1, 0, 32)
                .values(
                        bytes,
                        List.of(Column.of(21, 2, 's'), Column.of(23, 4, 'i'), Column.of(20, 8, 'd'), float8, float8),
                        5);
        assertThat(List.of(values).subList(0, 3)).containsOnly(Value.of(small));
        assertThat(Integer.signum(values[3].compareTo(values[4], TextOrder.BYTES)))
                .isEqualTo(one == other ? 0 : one < other ? -1 : 1);
    }

    @Test
    void aValueNeverPrintsItself() {
        assertThat(Value.of(123_456) + " " + Value.of("secret".getBytes(StandardCharsets.UTF_8)))
                .doesNotContain("123456", "secret");
    }

    private static int compare(TextOrder order, String one, String other) {
        return Integer.signum(
                order.compare(one.getBytes(StandardCharsets.UTF_8), other.getBytes(StandardCharsets.UTF_8)));
    }
}

package pgahead.index.rehearsal;

import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.LongStream;
import pgahead.index.catalog.Schema;
import pgahead.index.catalog.Table;
import pgahead.pagecache.PageId;
import pgahead.pagecache.RelationPages;
import pgahead.postgres.datadir.RelationFile;
import pgahead.util.Units;

/** The pages of made-up tables, each written when it is needed. Whoever uses them says which are cached. */
public class MadeUpPages implements RelationPages {
    public final Schema schema;

    private final Map<RelationFile, MadeUpTable> tablesByFile = new HashMap<>();
    private final Map<PageId, byte[]> indexPages = new HashMap<>();
    private final Predicate<PageId> isCached;

    public MadeUpPages(List<MadeUpTable> tables, Predicate<PageId> isCached) {
        this.isCached = isCached;
        Map<RelationFile, Table> definitions = new HashMap<>();
        for (MadeUpTable table : tables) {
            table.files().forEach(file -> tablesByFile.put(file, table));
            table.files().forEach(file -> definitions.put(file, table.table));
        }
        schema = new Schema(definitions, Map.of(), Map.of());
    }

    @Override
    public Extent extentOf(RelationFile relation) {
        MadeUpTable table = tablesByFile.get(relation);
        return new Extent(table == null ? 0 : table.blocksOf(relation), 0);
    }

    @Override
    public boolean read(RelationFile relation, long block, byte[] page) {
        MadeUpTable table = tablesByFile.get(relation);
        if (table == null || block >= table.blocksOf(relation)) {
            return false;
        }
        PageId id = new PageId(relation, block);
        byte[] written = indexPages.get(id);
        if (written != null) {
            System.arraycopy(written, 0, page, 0, page.length);
            return true;
        }
        table.write(id, page);
        if (!relation.equals(table.table.file())) {
            indexPages.put(id, page.clone());
        }
        return true;
    }

    @Override
    public boolean isCached(PageId page) {
        return isCached.test(page);
    }

    @Override
    public void noteCached(PageId page) {}

    @Override
    public BitSet cachedBlocks(RelationFile relation, int endBlock) {
        BitSet cached = new BitSet();
        for (int block = 0; block < endBlock; block++) {
            cached.set(block, isCached(new PageId(relation, block)));
        }
        return cached;
    }

    @Override
    public void closeFilesOlderThan(long nanos) {}

    @Override
    public boolean scan(RelationFile relation, Visitor visitor) {
        byte[] page = new byte[Units.BLOCK_BYTES];
        return LongStream.range(0, extentOf(relation).blocks())
                .allMatch(block -> read(relation, block, page) && visitor.visit(block, page));
    }
}

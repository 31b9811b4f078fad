package pgahead.postgres.datadir;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import pgahead.wal.BlockReference;
import pgahead.wal.Fork;

/** Gives each relation in the log a small number, so that a block can be named by one long. */
public final class RelationKeys {
    private static final int RECENT_SLOTS = 1024;
    private static final int FORK_BITS = 2;
    private static final Fork[] FORKS = Fork.values();

    private final List<RelationFile> byId = new ArrayList<>();
    private final Map<RelationFile, Integer> ids = new HashMap<>();

    /** Spares nearly every reference the map, and an object to look it up with. In pairs: database and file, then tablespace and id. */
    private final long[] recent = new long[2 * RECENT_SLOTS];

    public int count() {
        return byId.size();
    }

    public int idOf(BlockReference block) {
        int slot = 2 * ((int) (block.fileNumber() + 31 * block.database()) & (RECENT_SLOTS - 1));
        long file = block.database() << Integer.SIZE | block.fileNumber();
        if (recent[slot] != file || recent[slot + 1] >>> Integer.SIZE != block.tablespace() || file == 0) {
            recent[slot] = file;
            recent[slot + 1] = block.tablespace() << Integer.SIZE | lookUp(block);
        }
        return (int) recent[slot + 1];
    }

    private int lookUp(BlockReference block) {
        return ids.computeIfAbsent(
                new RelationFile(block.tablespace(), block.database(), block.fileNumber(), Fork.MAIN, 0), added -> {
                    byId.add(added);
                    return byId.size() - 1;
                });
    }

    public RelationFile relation(int id) {
        return byId.get(id);
    }

    /** Keys sort by relation, fork and block, and none is 0. */
    public static long key(int id, Fork fork, long block) {
        return ((id + 1L) << FORK_BITS | forkNumber(fork)) << Integer.SIZE | block;
    }

    @SuppressWarnings("EnumOrdinal") // The order is PostgreSQL's, and documented.
    public static int forkNumber(Fork fork) {
        return fork.ordinal();
    }

    public static long blockOf(long key) {
        return key & 0xFFFF_FFFFL;
    }

    public RelationFile fileOf(long key, int blocksPerFile) {
        RelationFile relation = byId.get((int) (key >>> (Integer.SIZE + FORK_BITS)) - 1);
        return relation.with(
                FORKS[(int) (key >>> Integer.SIZE) & (FORKS.length - 1)], (int) (blockOf(key) / blocksPerFile));
    }
}

package pgahead.index.route;

import pgahead.index.rows.Address;
import pgahead.postgres.datadir.RelationFile;

/** Rows of which a scan takes some, in an order that cannot be foreseen. */
public final class ResultRoute implements Route {
    private final RelationFile table;
    private final RelationFile index;
    private final long[] addresses;

    /** The likeliest come first. */
    public ResultRoute(RelationFile table, RelationFile index, long[] likely) {
        this.table = table;
        this.index = index;
        addresses = likely.clone();
    }

    @Override
    public RelationFile relation() {
        return table;
    }

    @Override
    public RelationFile guide() {
        return index;
    }

    @Override
    public long foundStep() {
        return 0;
    }

    @Override
    public long end() {
        return addresses.length;
    }

    @Override
    public long blockAt(long step) {
        return Address.blockOf(addresses[(int) step]);
    }

    @Override
    public int itemAt(long step) {
        return Math.max(1, Address.itemOf(addresses[(int) step]));
    }

    @Override
    public long stepOf(long block) {
        for (int step = 0; step < addresses.length; step++) {
            if (blockAt(step) == block) {
                return step;
            }
        }
        return -1;
    }

    @Override
    public boolean isReadPageByPage() {
        return true;
    }

    @Override
    public boolean isInOrder() {
        return false;
    }
}

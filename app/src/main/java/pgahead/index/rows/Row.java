package pgahead.index.rows;

/** A table's row, or as much of one as an index holds. */
public final class Row {
    private final long address;
    private final Value[] values;

    /** The array is not copied. */
    public Row(long address, Value[] values) {
        this.address = address;
        this.values = values;
    }

    public long address() {
        return address;
    }

    public long block() {
        return Address.blockOf(address);
    }

    public int width() {
        return values.length;
    }

    /** Columns count from 0. One that was added after the row was written is NULL. */
    public Value value(int column) {
        return column < values.length ? values[column] : Value.NULL;
    }
}

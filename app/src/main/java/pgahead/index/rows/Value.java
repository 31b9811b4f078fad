package pgahead.index.rows;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A column's value, as a number or as its first bytes, so that types which can be joined are equal. It is private, and never prints itself. */
public final class Value {
    /** Also stands for what cannot be read, such as a compressed value. */
    public static final Value NULL = new Value(0, null, -1);

    private static final int HASHED_BYTES_AT_EACH_END = 12;

    private final long number;
    private final byte @Nullable [] bytes;
    private final long toastOid;
    private int hash;

    private Value(long number, byte @Nullable [] bytes, long toastOid) {
        this.number = number;
        this.bytes = bytes;
        this.toastOid = toastOid;
    }

    public static Value of(long number) {
        return new Value(number, null, 0);
    }

    /** The array is not copied. */
    public static Value of(byte[] bytes) {
        return new Value(0, bytes, 0);
    }

    /** Equals the {@code chunk_id} of the value that it points to. */
    public static Value toastPointer(long id, long toastOid) {
        return new Value(id, null, toastOid);
    }

    public boolean isNull() {
        return toastOid < 0;
    }

    public boolean isNumber() {
        return bytes == null && !isNull();
    }

    public long number() {
        return number;
    }

    /** None for a number. The array is not copied. */
    public byte[] bytes() {
        return bytes == null ? new byte[0] : bytes;
    }

    /** Of the TOAST table that it points into; 0 for a value that is in its row. */
    public long toastOid() {
        return toastOid;
    }

    /** Numbers come before bytes. */
    public int compareTo(Value other, TextOrder order) {
        if (bytes != null && other.bytes != null) {
            return order.compare(bytes, other.bytes);
        }
        return bytes != null ? 1 : other.bytes != null ? -1 : Long.compare(number, other.number);
    }

    @Override
    public boolean equals(@Nullable Object object) {
        return object instanceof Value other
                && number == other.number
                && isNull() == other.isNull()
                && Arrays.equals(bytes, other.bytes);
    }

    @Override
    public int hashCode() {
        if (bytes == null) {
            return Long.hashCode(number);
        }
        if (hash == 0) {
            // Long values mostly differ at one end or the other.
            int sum = 0;
            for (int index = 0; index < Math.min(HASHED_BYTES_AT_EACH_END, bytes.length); index++) {
                sum = (sum * 31 + bytes[index]) * 31 + bytes[bytes.length - 1 - index];
            }
            hash = sum;
        }
        return hash;
    }

    @Override
    public String toString() {
        return "(a value)";
    }
}

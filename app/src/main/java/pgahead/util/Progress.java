package pgahead.util;

import java.util.function.DoubleSupplier;

/** Where long work says how far it is. Called between measurements, never during one. */
public interface Progress {

    void update(String activity, double shareDone);

    /** For work that may end long before its time is up. */
    default void updateWithinLimit(String activity, double shareOfLimit) {
        update(activity, shareOfLimit);
    }

    /** Something that the user should know before the work ends. */
    void note(String message);

    /** For a part of some longer work, which has used {@code shareOfLimit} of its time. */
    default Progress within(DoubleSupplier shareOfLimit) {
        Progress whole = this;
        return new Progress() {
            @Override
            public void update(String activity, double shareOfPart) {
                whole.updateWithinLimit(activity, shareOfLimit.getAsDouble());
            }

            @Override
            public void note(String message) {
                whole.note(message);
            }
        };
    }
}

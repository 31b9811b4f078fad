package pgahead.util;

import java.util.function.DoubleSupplier;

/** Where long work says how far it is. Called between measurements, never during one. */
public interface Progress {

    void update(String activity, double shareDone);

    /** Something that the user should know before the work ends. */
    void note(String message);

    /** For a part of some longer work, of which {@code shareDone} says how far it is. */
    default Progress within(DoubleSupplier shareDone) {
        Progress whole = this;
        return new Progress() {
            @Override
            public void update(String activity, double shareOfPart) {
                whole.update(activity, shareDone.getAsDouble());
            }

            @Override
            public void note(String message) {
                whole.note(message);
            }
        };
    }
}

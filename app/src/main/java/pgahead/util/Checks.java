package pgahead.util;

/** A result may come from a file, so its records refuse what no measurement could give. Names are the JSON fields. */
public final class Checks {
    /** Far outside any real time or rate, yet safe to multiply and divide. */
    private static final double LEAST_FIGURE = 1e-6;

    private static final double GREATEST_FIGURE = 1e12;

    private Checks() {}

    public static void figure(String field, double value) {
        if (!(value >= LEAST_FIGURE && value <= GREATEST_FIGURE)) {
            throw new IllegalArgumentException(field + " must be a positive number of a likely size, not " + value);
        }
    }

    public static void spread(String field, double value) {
        if (!(value >= 0 && value <= GREATEST_FIGURE)) {
            throw new IllegalArgumentException(field + " must be zero or more, not " + value);
        }
    }

    public static void share(String field, double value) {
        if (!(value >= 0 && value <= 1)) {
            throw new IllegalArgumentException(field + " must be from 0 to 1, not " + value);
        }
    }

    public static void range(String field, long value, long least, long most) {
        if (value < least || value > most) {
            throw new IllegalArgumentException(field + " must be from " + least + " to " + most + ", not " + value);
        }
    }
}

package pgahead.index.rows;

import java.nio.charset.StandardCharsets;
import java.text.Normalizer;
import java.util.Arrays;

/**
 * Likenesses of the collations that indexes have. An index's own pages show which is closest, so neither the server's libraries nor its
 * locales are needed. Where the likeness fails, a read is wasted or not foreseen.
 */
public enum TextOrder {
    /** C, POSIX and the built-in collations. */
    BYTES(""),
    /** Letters by their base form, after digits, after punctuation. The GNU C library has had this since 2.28. */
    GNU(" !\"#%&'()*+,-./:;<=>?@[\\]^_`{|}~$"),
    ICU(" _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$"),
    /** Older C libraries pass over punctuation. */
    LETTERS_AND_DIGITS("");

    private static final int FIRST_LETTER_WEIGHT = 64;
    private static final int END_OF_LATIN = 0x250;

    private final String punctuation;

    TextOrder(String punctuation) {
        this.punctuation = punctuation;
    }

    public int compare(byte[] left, byte[] right) {
        int byBytes = Arrays.compareUnsigned(left, right);
        if (this == BYTES || byBytes == 0) {
            return byBytes;
        }
        String one = new String(left, StandardCharsets.UTF_8);
        String other = new String(right, StandardCharsets.UTF_8);
        int inOne = nextCounted(one, 0);
        int inOther = nextCounted(other, 0);
        while (inOne < one.length() && inOther < other.length()) {
            char own = one.charAt(inOne);
            char others = other.charAt(inOther);
            if (own != others && weightOf(own) != weightOf(others)) {
                return weightOf(own) - weightOf(others);
            }
            inOne = nextCounted(one, inOne + 1);
            inOther = nextCounted(other, inOther + 1);
        }
        int byLength = Boolean.compare(inOne < one.length(), inOther < other.length());
        int byAccents = one.compareToIgnoreCase(other);
        // Of two words that differ only in case, the lower comes first.
        return byLength != 0 ? byLength : byAccents != 0 ? byAccents : -byBytes;
    }

    private int nextCounted(String text, int from) {
        int index = from;
        while (this == LETTERS_AND_DIGITS && index < text.length() && !Character.isLetterOrDigit(text.charAt(index))) {
            index++;
        }
        return index;
    }

    private int weightOf(char character) {
        if (!Character.isLetterOrDigit(character)) {
            return punctuation.indexOf(character);
        }
        char base = character < 0x80 || character >= END_OF_LATIN
                ? character
                : Normalizer.normalize(String.valueOf(character), Normalizer.Form.NFD)
                        .charAt(0);
        return FIRST_LETTER_WEIGHT + Character.toLowerCase(base);
    }
}

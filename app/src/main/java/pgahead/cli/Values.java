package pgahead.cli;

import java.math.BigDecimal;
import java.time.Duration;
import java.util.Locale;
import java.util.function.Supplier;
import pgahead.common.BadInputException;
import pgahead.common.Units;
import pgahead.postgres.Installation;
import pgahead.scratch.ScratchFile;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** The kinds of value that options take, with their limits. */
final class Values {
    private Values() {}

    static final class FileSize implements ITypeConverter<Long> {
        @Override
        public Long convert(String text) {
            long bytes = parsed(() -> Units.parseBytes(text));
            require(bytes >= ScratchFile.MIN_BYTES && bytes <= 1024 * Units.GB, text, "from 8MB to 1TB");
            return bytes / Units.MB * Units.MB;
        }
    }

    static final class Throughput implements ITypeConverter<Long> {
        @Override
        public Long convert(String text) {
            long bytes = parsed(() -> Units.parseBytes(
                    text.toLowerCase(Locale.ROOT).endsWith("/s") ? text.substring(0, text.length() - 2) : text));
            require(bytes >= Units.MB, text, "at least 1MB a second");
            return bytes;
        }
    }

    static final class Iops implements ITypeConverter<Long> {
        @Override
        public Long convert(String text) {
            require(text.matches("\\d{1,12}") && Long.parseLong(text) >= 20, text, "a whole number, 20 or more");
            return Long.parseLong(text);
        }
    }

    static final class RunTime implements ITypeConverter<Duration> {
        @Override
        public Duration convert(String text) {
            Duration time = parsed(() -> Units.parseTime(text));
            require(time.toSeconds() >= 1 && time.compareTo(Duration.ofHours(1)) <= 0, text, "from 1s to 1h");
            return time;
        }
    }

    /** Takes 0.9 or 90%. */
    static final class Share implements ITypeConverter<Double> {
        @Override
        public Double convert(String text) {
            String expected = "a share from 0 to 1, such as 0.9 or 90%";
            require(text.matches("(\\d{1,3}(\\.\\d{1,9})?|\\.\\d{1,9})%?"), text, expected);
            double share = new BigDecimal(text.replace("%", ""))
                    .movePointLeft(text.endsWith("%") ? 2 : 0)
                    .doubleValue();
            require(share <= 1, text, expected);
            return share;
        }
    }

    /** Takes 17 or 17.5. */
    static final class MajorVersion implements ITypeConverter<Integer> {
        @Override
        public Integer convert(String text) {
            int version = text.matches("\\d{2}(\\.\\d{1,2})?") ? Integer.parseInt(text.substring(0, 2)) : 0;
            require(
                    version >= Installation.OLDEST_VERSION && version <= Installation.NEWEST_VERSION,
                    text,
                    "a PostgreSQL version from " + Installation.OLDEST_VERSION + " to " + Installation.NEWEST_VERSION);
            return version;
        }
    }

    static void require(boolean valid, String text, String expected) {
        if (!valid) {
            throw new TypeConversionException("'" + text + "' is not " + expected);
        }
    }

    static <T> T parsed(Supplier<T> parser) {
        try {
            return parser.get();
        } catch (BadInputException wrong) {
            throw new TypeConversionException(wrong.getMessage());
        }
    }
}

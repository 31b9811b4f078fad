package pgahead.cli;

import java.math.BigDecimal;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Arrays;
import java.util.Locale;
import java.util.OptionalLong;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import pgahead.agent.Duty;
import pgahead.cli.ConnectionOptions.ConnectionString;
import pgahead.experiment.sweep.PolicyKind;
import pgahead.experiment.sweep.Variant;
import pgahead.measure.BlockPattern;
import pgahead.measure.ScratchFile;
import pgahead.postgres.settings.Versions;
import pgahead.postgres.workload.ModelTable;
import pgahead.stream.ReadMethod;
import pgahead.util.BadInputException;
import pgahead.util.Units;
import pgahead.wal.Lsn;
import picocli.CommandLine;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** The kinds of value that options take, with their limits. */
final class Values {
    static final String SHARE = "(\\d{1,3}(\\.\\d{1,9})?|\\.\\d{1,9})%?";

    private Values() {}

    static final class FileSize implements ITypeConverter<Long> {
        @Override
        public Long convert(String text) {
            long bytes = parsed(() -> Units.parseBytes(text));
            require(bytes >= ScratchFile.MIN_BYTES && bytes <= 1024 * Units.GB, text, "from 8MB to 1TB");
            return bytes / Units.MB * Units.MB;
        }
    }

    static final class TableSize implements ITypeConverter<Long> {
        @Override
        public Long convert(String text) {
            long bytes = parsed(() -> Units.parseBytes(text));
            require(
                    bytes >= ScratchFile.MIN_BYTES && bytes <= ModelTable.MAX_BYTES,
                    text,
                    "from 8MB to " + Units.exactSize(ModelTable.MAX_BYTES));
            return bytes;
        }
    }

    static final class Memory implements ITypeConverter<Long> {
        @Override
        public Long convert(String text) {
            long bytes = parsed(() -> Units.parseBytes(text));
            require(bytes >= Units.MB, text, "at least 1MB");
            return bytes;
        }
    }

    static final class Position implements ITypeConverter<Long> {
        @Override
        public Long convert(String text) {
            return parsed(() -> Lsn.parse(text));
        }
    }

    /** Takes 9187, 0.0.0.0:9187 or [::1]:9187. */
    static final class Address implements ITypeConverter<InetSocketAddress> {
        @Override
        public InetSocketAddress convert(String text) {
            int colon = text.lastIndexOf(':');
            String port = text.substring(colon + 1);
            require(port.matches("\\d{1,5}") && Integer.parseInt(port) <= 65_535, text, "a port, or a host and a port");
            InetSocketAddress address = colon <= 0
                    ? new InetSocketAddress(InetAddress.getLoopbackAddress(), Integer.parseInt(port))
                    : new InetSocketAddress(text.substring(0, colon), Integer.parseInt(port));
            require(!address.isUnresolved(), text, "on a known host");
            return address;
        }
    }

    static final class Timeout implements ITypeConverter<Duration> {
        @Override
        public Duration convert(String text) {
            Duration time = parsed(() -> Units.parseTime(text));
            require(time.toMillis() >= 10 && time.compareTo(Duration.ofHours(1)) <= 0, text, "from 10ms to 1h");
            return time;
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

    static final class Interval implements ITypeConverter<Duration> {
        @Override
        public Duration convert(String text) {
            Duration time = parsed(() -> Units.parseTime(text));
            require(time.toSeconds() >= 1 && time.compareTo(Duration.ofDays(1)) <= 0, text, "from 1s to 1d");
            return time;
        }
    }

    /** Takes 0.9 or 90%. */
    static final class Share implements ITypeConverter<Double> {
        @Override
        public Double convert(String text) {
            String expected = "a share from 0 to 1, such as 0.9 or 90%";
            require(text.matches(SHARE), text, expected);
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
            require(Versions.isKnown(version), text, "a PostgreSQL version from " + Versions.RANGE);
            return version;
        }
    }

    static final class WorkTime implements ITypeConverter<Duration> {
        @Override
        public Duration convert(String text) {
            Duration time = text.equals("0") ? Duration.ZERO : parsed(() -> Units.parseTime(text));
            require(time.compareTo(Duration.ofMillis(100)) <= 0, text, "from 0 to 100ms");
            return time;
        }
    }

    /** Takes 16 or 128kB, as PostgreSQL's settings do. */
    static final class Blocks implements ITypeConverter<Integer> {
        @Override
        public Integer convert(String text) {
            if (text.strip().matches("-?\\d{1,9}")) {
                return Integer.valueOf(text.strip());
            }
            long bytes = parsed(() -> Units.parseBytes(text));
            require(bytes % Units.BLOCK_BYTES == 0 && bytes <= Units.GB, text, "a whole number of 8 kB blocks");
            return (int) (bytes / Units.BLOCK_BYTES);
        }
    }

    /** Connection strings, and the enums whose constants users spell with hyphens. */
    static CommandLine withTypes(CommandLine command) {
        return command.registerConverter(ConnectionString.class, ConnectionString::new)
                // sync is PostgreSQL's name for the method that calls fadvise.
                .registerConverter(
                        ReadMethod.class,
                        text -> text.strip().equalsIgnoreCase("sync")
                                ? ReadMethod.FADVISE
                                : oneOf(text, ReadMethod.values()))
                .registerConverter(Duty.class, text -> oneOf(text, Duty.values()))
                .registerConverter(PolicyKind.class, text -> oneOf(text, PolicyKind.values()))
                .registerConverter(Variant.class, text -> oneOf(text, Variant.values()))
                .registerConverter(BlockPattern.class, text -> oneOf(text, BlockPattern.values()));
    }

    /** In any letter case, with a hyphen or an underscore. */
    private static <T extends Enum<T>> T oneOf(String text, T[] choices) {
        return Arrays.stream(choices)
                .filter(choice -> choice.name().equalsIgnoreCase(text.strip().replace('-', '_')))
                .findFirst()
                .orElseThrow(() -> new TypeConversionException("'" + text + "' is not one of "
                        + Arrays.toString(choices).toLowerCase(Locale.ROOT)));
    }

    static OptionalLong given(@Nullable Number value) {
        return value == null ? OptionalLong.empty() : OptionalLong.of(value.longValue());
    }

    static void require(boolean valid, String text, String expected) {
        if (!valid) {
            throw new TypeConversionException("'" + text + "' is not " + expected);
        }
    }

    static <T> T parsed(Supplier<T> parser) {
        try {
            return parser.get();
        } catch (BadInputException | IllegalArgumentException wrong) {
            throw new TypeConversionException(wrong.getMessage());
        }
    }
}

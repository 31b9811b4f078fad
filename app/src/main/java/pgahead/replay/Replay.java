package pgahead.replay;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Predicate;
import pgahead.host.SystemFiles;
import pgahead.replay.follow.FollowMetrics;
import pgahead.replay.follow.Follower;
import pgahead.replay.inspect.RelationNames;
import pgahead.replay.inspect.WalCensus;
import pgahead.replay.inspect.WalRange;
import pgahead.replay.inspect.WalSummary;
import pgahead.stream.engine.Clock;
import pgahead.util.BadInputException;
import pgahead.util.InputFiles;
import pgahead.util.Io;
import pgahead.util.MetricsServer;
import pgahead.wal.WalException;
import pgahead.wal.WalRecord;

/** The entry to {@code wal inspect} and {@code wal follow}. */
public final class Replay {
    private Replay() {}

    public static WalSummary inspect(WalRange.Request request, RelationNames names) throws IOException {
        return read(request, names, range -> WalCensus.take(range, names));
    }

    /** Goes on while {@code visitor} wants more. Returns the damage at which the records ended, if they did. */
    public static List<String> visitRecords(WalRange.Request request, RelationNames names, Predicate<WalRecord> visitor)
            throws IOException {
        return read(request, names, range -> {
            boolean any = false;
            for (boolean wanted = true; wanted && range.next(); any = true) {
                wanted = visitor.test(range.reader().record());
            }
            return any ? Optional.of(range.damage().stream().toList()) : Optional.empty();
        });
    }

    /** Until it is stopped; unparking the thread makes it notice at once. */
    public static void follow(
            Follower.Request request,
            Optional<InetSocketAddress> metricsAddress,
            Consumer<String> lines,
            BooleanSupplier stopped)
            throws IOException {
        request.archive().ifPresent(Replay::checkArchive);
        Follower follower = new Follower(request, SystemFiles.REAL, Clock.SYSTEM, lines, stopped);
        if (metricsAddress.isPresent()) {
            lines.accept(MetricsServer.serve(metricsAddress.get(), FollowMetrics.of(follower::status)));
        }
        follower.run();
    }

    private static <T> T read(WalRange.Request request, RelationNames names, Io.Function<WalRange, Optional<T>> reading)
            throws IOException {
        try (WalRange range = open(request)) {
            names.requireClusterOf(range.reader());
            return reading.apply(range)
                    .orElseThrow(() -> new BadInputException(
                            request.path() + " has no whole record in that range: " + range.ending()));
        } catch (WalException unusable) {
            throw new BadInputException(String.valueOf(unusable.getMessage()), unusable);
        }
    }

    private static WalRange open(WalRange.Request request) throws IOException {
        try {
            return new WalRange(request);
        } catch (FileSystemException unreadable) {
            throw InputFiles.unreadable(Path.of(Objects.requireNonNullElse(unreadable.getFile(), "")), unreadable);
        }
    }

    private static void checkArchive(Path directory) {
        if (!Files.isDirectory(directory) || !Files.isReadable(directory)) {
            throw new BadInputException("--archive " + directory + " is not a directory that this user may read");
        }
    }
}

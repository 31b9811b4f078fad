package pgahead.replay;

import io.prometheus.metrics.model.registry.PrometheusRegistry;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import pgahead.host.SystemFiles;
import pgahead.prefetch.budget.Budgets;
import pgahead.replay.follow.FollowMetrics;
import pgahead.replay.follow.ReplayPredictor;
import pgahead.replay.inspect.RelationNames;
import pgahead.replay.inspect.WalCensus;
import pgahead.replay.inspect.WalRange;
import pgahead.replay.inspect.WalSummary;
import pgahead.stream.engine.Clock;
import pgahead.util.BadInputException;
import pgahead.util.FollowerLog;
import pgahead.util.InputFiles;
import pgahead.util.Io;
import pgahead.util.Service;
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

    /** Checks the request, and returns the follower, which has yet to be started. */
    public static Service follower(
            ReplayPredictor.Request request, Budgets budgets, PrometheusRegistry metrics, FollowerLog log)
            throws IOException {
        request.archive().ifPresent(Replay::checkArchive);
        ReplayPredictor predictor = new ReplayPredictor(request, budgets, SystemFiles.REAL, Clock.SYSTEM, log);
        Service service = new Service(log);
        predictor.addTo(service);
        FollowMetrics.register(metrics, predictor::status, service);
        return service;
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

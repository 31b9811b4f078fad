package pgahead.cli;

import java.nio.file.Path;
import java.time.DateTimeException;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.ResolverStyle;
import java.time.temporal.ChronoField;
import java.time.temporal.TemporalAccessor;
import java.time.temporal.TemporalQueries;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import pgahead.history.History;
import pgahead.util.BadInputException;
import pgahead.util.Units;
import pgahead.watch.Watch;
import picocli.CommandLine.Option;

/** A span of the agent's history. */
final class HistoryOptions {
    private static final Pattern TIME_OF_DAY = Pattern.compile("\\d{1,2}:\\d{2}(:\\d{2})?");
    private static final Pattern SPAN_BACK = Pattern.compile("-?([\\d.]+ *[a-z]+?)( +ago)?");

    /** As ISO 8601 has it, or PostgreSQL's log. */
    private static final DateTimeFormatter DATE_AND_TIME = new DateTimeFormatterBuilder()
            .parseCaseInsensitive()
            .append(DateTimeFormatter.ISO_LOCAL_DATE)
            .optionalStart()
            .appendPattern("['T'][ ]")
            .append(DateTimeFormatter.ISO_LOCAL_TIME)
            .appendPattern("[ ][XXX][XX][X][VV]")
            .optionalEnd()
            .parseDefaulting(ChronoField.HOUR_OF_DAY, 0)
            .toFormatter(Locale.ROOT)
            .withResolverStyle(ResolverStyle.STRICT);

    @Option(
            names = "--history",
            paramLabel = "DIR",
            description = "Ask the history that pgahead agent has kept there, in place of the server.")
    private @Nullable Path directory;

    @Option(
            names = "--from",
            paramLabel = "TIME",
            description =
                    "With --history: 2026-03-01T03:00, a time of day such as 03:00, or a span back such as 2h (default: its beginning).")
    private @Nullable String from;

    @Option(names = "--to", paramLabel = "TIME", description = "The same for the end (default: its end).")
    private @Nullable String to;

    Optional<History.Request> request(Watch.Disk disk) {
        if (directory == null && (from != null || to != null)) {
            throw new BadInputException("--from and --to need --history DIR, the agent's state directory");
        }
        return Optional.ofNullable(directory)
                .map(history -> request(
                        history,
                        Optional.ofNullable(from),
                        Optional.ofNullable(to),
                        disk,
                        ZonedDateTime.now(ZoneId.systemDefault())));
    }

    /** A time of day is the last before the end as a beginning, and the first after the beginning as an end. */
    static History.Request request(
            Path directory, Optional<String> from, Optional<String> to, Watch.Disk disk, ZonedDateTime now) {
        boolean endFollows =
                from.isPresent() && to.filter(HistoryOptions::isTimeOfDay).isPresent();
        Optional<ZonedDateTime> end = to.map(text -> moment("--to", text, now, now));
        Optional<ZonedDateTime> start =
                from.map(text -> moment("--from", text, now, endFollows ? now : end.orElse(now)));
        Optional<ZonedDateTime> last = endFollows
                ? to.map(text -> moment(
                        "--to",
                        text,
                        now,
                        start.orElseThrow()
                                .withZoneSameInstant(now.getZone())
                                .plusDays(1)
                                .minusNanos(1)))
                : end;
        if (start.isPresent() && last.isPresent() && last.get().isBefore(start.get())) {
            throw new BadInputException("--from " + from.orElseThrow() + " is after --to " + to.orElseThrow());
        }
        return new History.Request(
                directory,
                start.map(ZonedDateTime::toInstant),
                last.map(ZonedDateTime::toInstant),
                disk,
                now.getZone());
    }

    private static boolean isTimeOfDay(String text) {
        return TIME_OF_DAY.matcher(text.strip()).matches();
    }

    private static ZonedDateTime moment(String option, String given, ZonedDateTime now, ZonedDateTime latest) {
        String text = given.strip();
        Matcher back = SPAN_BACK.matcher(text.toLowerCase(Locale.ROOT));
        try {
            if (text.equalsIgnoreCase("now")) {
                return now;
            }
            if (back.matches()) {
                return now.minus(Units.parseTime(back.group(1)));
            }
            if (isTimeOfDay(text)) {
                ZonedDateTime thatDay = latest.withZoneSameInstant(now.getZone())
                        .with(LocalTime.parse(text.indexOf(':') == 1 ? "0" + text : text));
                return thatDay.isAfter(latest) ? thatDay.minusDays(1) : thatDay;
            }
            TemporalAccessor parsed = DATE_AND_TIME.parse(text);
            LocalDateTime local = LocalDateTime.from(parsed);
            if (local.getYear() < 1970 || local.getYear() > 9999) {
                throw new DateTimeException(text);
            }
            return local.atZone(Objects.requireNonNullElse(parsed.query(TemporalQueries.zone()), now.getZone()));
        } catch (DateTimeException | BadInputException wrong) {
            throw new BadInputException(
                    option + " '" + given
                            + "' is not a time such as 2026-03-01T03:00, 2026-03-01T03:00+01:00, 03:00, or 2h for two hours ago (units: s, min, h, d)",
                    wrong);
        }
    }
}

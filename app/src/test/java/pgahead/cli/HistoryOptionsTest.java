package pgahead.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.time.Instant;
import java.time.ZonedDateTime;
import java.util.Optional;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import pgahead.history.History;
import pgahead.util.BadInputException;
import pgahead.watch.Watch;

class HistoryOptionsTest {
    private static final ZonedDateTime NOW = ZonedDateTime.parse("2026-03-02T08:30:00+01:00[Europe/Berlin]");

    @ParameterizedTest
    @CsvSource({
        "03:00, 4:15, 2026-03-02T02:00:00Z, 2026-03-02T03:15:00Z",
        "23:00, 01:00, 2026-03-01T22:00:00Z, 2026-03-02T00:00:00Z",
        "08:00, 09:00, 2026-03-02T07:00:00Z, 2026-03-02T08:00:00Z",
        "03:00, 03:00, 2026-03-02T02:00:00Z, 2026-03-02T02:00:00Z",
        "09:00, NOW, 2026-03-01T08:00:00Z, 2026-03-02T07:30:00Z",
        "2H, '30 min ago', 2026-03-02T05:30:00Z, 2026-03-02T07:00:00Z",
        "-1.5d, 1d, 2026-02-28T19:30:00Z, 2026-03-01T07:30:00Z",
        "2026-02-20, 03:00, 2026-02-19T23:00:00Z, 2026-02-20T02:00:00Z",
        "22:00, 2026-02-20t03:00, 2026-02-19T21:00:00Z, 2026-02-20T02:00:00Z",
        "2026-02-20T03:00Z, 2026-02-20T03:00:10.5-05:00, 2026-02-20T03:00:00Z, 2026-02-20T08:00:10.5Z",
        "'2026-02-20 03:00:00+02', ' 2026-02-20 03:00:00.123 UTC ', 2026-02-20T01:00:00Z, 2026-02-20T03:00:00.123Z",
        "2026-02-20T03:00+0530, 2026-02-21, 2026-02-19T21:30:00Z, 2026-02-20T23:00:00Z"
    })
    void readsTimesAsPeopleWriteThem(String from, String to, Instant start, Instant end) {
        History.Request request = request(from, to);

        assertThat(request.from()).contains(start);
        assertThat(request.to()).contains(end);
    }

    @ParameterizedTest
    @CsvSource({
        "25:00, now, is not a time",
        "2026-02-30, now, is not a time",
        "yesterday, now, is not a time",
        "5, now, is not a time",
        "1h, 2h, is after --to"
    })
    void refusesTheRest(String from, String to, String words) {
        assertThatThrownBy(() -> request(from, to))
                .isInstanceOf(BadInputException.class)
                .hasMessageContaining(words);
    }

    private static History.Request request(String from, String to) {
        return HistoryOptions.request(Path.of("."), Optional.of(from), Optional.of(to), Watch.Disk.UNKNOWN, NOW);
    }
}

package pgahead.postgres.workload;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Optional;
import java.util.random.RandomGenerator;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import pgahead.postgres.client.SqlLexer;
import pgahead.postgres.client.SqlLexer.Kind;
import pgahead.postgres.client.SqlLexer.Token;

/**
 * Makes up calls like those in a log. The application has just read the pages of the logged values, so those cannot show a
 * first read. A logged call has its whole numbers moved, all by the same amount so that a range keeps its width, and each
 * within what the log has for it.
 */
public final class NearbyValues {
    /** A number that takes fewer values is a limit, a flag or a kind, and stays. */
    private static final int LEAST_DISTINCT_VALUES = 3;
    /** Nor is one moved whose range the log has mostly covered. */
    private static final int LEAST_RANGE_OVER_DISTINCT = 2;

    private static final Pattern WHOLE = Pattern.compile("\\d{1,18}");

    private final List<Call> calls;
    private final Map<Integer, LongSummaryStatistics> rangeByPlace;

    private NearbyValues(List<Call> calls, Map<Integer, LongSummaryStatistics> rangeByPlace) {
        this.calls = calls;
        this.rangeByPlace = rangeByPlace;
    }

    /** Empty if no number varies enough. */
    static Optional<NearbyValues> of(List<Call> all) {
        int places = valuesOf(all.getFirst()).size();
        List<Call> alike =
                all.stream().filter(call -> valuesOf(call).size() == places).toList();
        List<List<String>> values = alike.stream().map(NearbyValues::valuesOf).toList();
        Map<Integer, LongSummaryStatistics> ranges = new HashMap<>();
        for (int place = 0; place < places; place++) {
            int index = place;
            List<String> seen =
                    values.stream().map(row -> row.get(index)).distinct().toList();
            if (seen.size() >= LEAST_DISTINCT_VALUES && seen.stream().allMatch(WHOLE.asMatchPredicate())) {
                LongSummaryStatistics range =
                        seen.stream().mapToLong(Long::parseLong).summaryStatistics();
                if (range.getMax() - range.getMin() >= LEAST_RANGE_OVER_DISTINCT * range.getCount()) {
                    ranges.put(place, range);
                }
            }
        }
        return ranges.isEmpty() ? Optional.empty() : Optional.of(new NearbyValues(alike, ranges));
    }

    public Call next(RandomGenerator random) {
        Call model = calls.get(random.nextInt(calls.size()));
        List<String> values = new ArrayList<>(valuesOf(model));
        long least = Long.MIN_VALUE;
        long most = Long.MAX_VALUE;
        for (Map.Entry<Integer, LongSummaryStatistics> range : rangeByPlace.entrySet()) {
            long value = Long.parseLong(values.get(range.getKey()));
            least = Math.max(least, range.getValue().getMin() - value);
            most = Math.min(most, range.getValue().getMax() - value);
        }
        long shift = random.nextLong(least, most + 1);
        rangeByPlace
                .keySet()
                .forEach(place -> values.set(place, String.valueOf(Long.parseLong(values.get(place)) + shift)));
        if (!model.parameters().isEmpty()) {
            return model.with(
                    model.sql(),
                    IntStream.range(0, values.size())
                            .mapToObj(place -> model.parameters().get(place).map(_ -> values.get(place)))
                            .toList());
        }
        StringBuilder sql = new StringBuilder(model.sql());
        List<Token> numbers = numbersIn(model.sql());
        for (int place = numbers.size() - 1; place >= 0; place--) {
            sql.replace(numbers.get(place).start(), numbers.get(place).end(), values.get(place));
        }
        return model.with(sql.toString(), List.of());
    }

    private static List<String> valuesOf(Call call) {
        return call.parameters().isEmpty()
                ? numbersIn(call.sql()).stream().map(Token::text).toList()
                : call.parameters().stream().map(value -> value.orElse("")).toList();
    }

    private static List<Token> numbersIn(String sql) {
        return SqlLexer.tokens(sql).stream()
                .filter(token -> token.kind() == Kind.NUMBER)
                .toList();
    }
}

package pgahead.output;

import java.util.ArrayList;
import java.util.List;
import java.util.function.ToDoubleFunction;
import pgahead.index.catalog.Table;
import pgahead.measure.Ratio;
import pgahead.util.Units;

/**
 * What report.js draws; the same figures stand under it as a table.
 *
 * @param marks vertical lines, each with a letter that the chart's key explains
 */
public record Chart(String title, Axis x, Axis y, List<Series> series, List<Mark> marks, String caption)
        implements Part {
    public enum Scale {
        LINEAR,
        LOG,
        /** Evenly spaced labels; a point's coordinate is a label's position. */
        CATEGORY,
        /** The same for times. The series are bars, stacked on each other. */
        TIME
    }

    /** A relative one holds times over some other time, and shows them as "N× faster" and "N× slower". */
    public record Axis(String name, Scale scale, List<String> labels, boolean relative) {
        static Axis speedAgainst(String other) {
            return new Axis("Speed against " + other, Scale.LOG, List.of(), true);
        }

        static Axis linear(String name) {
            return new Axis(name, Scale.LINEAR, List.of(), false);
        }

        static Axis log(String name) {
            return new Axis(name, Scale.LOG, List.of(), false);
        }

        static Axis categories(String name, List<String> labels) {
            return new Axis(name, Scale.CATEGORY, labels, false);
        }

        public String label(double value) {
            return scale == Scale.CATEGORY || scale == Scale.TIME ? labels.get((int) value) : Units.plain(value);
        }
    }

    /** {@code low} and {@code high} bound y, and equal it where there is no interval. */
    public record Point(double x, double y, double low, double high) {
        static Point at(double x, double y) {
            return new Point(x, y, y, y);
        }
    }

    /** Points that are not joined stand side by side, with their intervals. */
    public record Series(String name, boolean joined, List<Point> points) {
        public static <T> Series line(String name, List<T> rows, ToDoubleFunction<T> x, ToDoubleFunction<T> y) {
            return new Series(
                    name,
                    true,
                    rows.stream()
                            .map(row -> Point.at(x.applyAsDouble(row), y.applyAsDouble(row)))
                            .toList());
        }
    }

    public record Mark(double x, String label) {}

    /** Lines over values such as depths, which double and may start at 0, and so are spaced evenly. */
    public static Chart overSteps(
            String title, String xName, Axis y, List<Series> series, List<Mark> marks, String caption) {
        List<Double> steps = positions(series);
        return new Chart(
                title,
                Axis.categories(xName, steps.stream().map(Units::plain).toList()),
                y,
                series.stream()
                        .map(line ->
                                Series.line(line.name(), line.points(), point -> steps.indexOf(point.x()), Point::y))
                        .toList(),
                marks.stream()
                        .filter(mark -> steps.contains(mark.x()))
                        .map(mark -> new Mark(steps.indexOf(mark.x()), mark.label()))
                        .toList(),
                caption);
    }

    public Table figures() {
        List<List<String>> rows = new ArrayList<>();
        rows.add(Table.row(x.name(), series.stream().map(Series::name)));
        for (double position : positions(series)) {
            rows.add(Table.row(x.label(position), series.stream().map(line -> figure(line, position))));
        }
        return Table.of(y.name(), rows);
    }

    private static List<Double> positions(List<Series> series) {
        return series.stream()
                .flatMap(line -> line.points().stream())
                .map(Point::x)
                .distinct()
                .sorted()
                .toList();
    }

    private String figure(Series line, double position) {
        return line.points().stream()
                .filter(point -> point.x() == position)
                .map(point -> y.relative()
                        ? RatioText.inFull(new Ratio(point.y(), point.low(), point.high()))
                        : Units.number(point.y()))
                .findFirst()
                .orElse("");
    }
}

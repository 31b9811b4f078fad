package pgahead.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;
import tools.jackson.databind.JsonNode;

/**
 * The lists of what has been released. Lines may be added to them, and never removed or changed. What a run saw is left in
 * {@code target/surface}, to be added at the next release.
 */
final class Released {
    private static final Path LISTS = Path.of("src/test/resources/pgahead/released");

    /** What the last release itself wrote, through {@code scripts/record-samples}. */
    static final Path SAMPLES = LISTS.resolve("5b5a7e5");

    /**
     * Marks a field that may be null, or a list that may be empty, depending on the machine or on what was measured. {@link
     * ReleasedSamplesTest} holds those to their values.
     */
    private static final String MAY_BE_VACANT = " or vacant";

    private Released() {}

    static void assertLinesKept(String list, Collection<String> now) throws IOException {
        assertThat(released(list, now))
                .filteredOn(line -> !now.contains(line))
                .as("released in %s, and now gone or changed", list)
                .isEmpty();
    }

    /** The types and series of the release's pages of metrics that a page lacks. */
    static List<String> metricsMissingFrom(String page, String... samples) throws IOException {
        Set<String> released = new TreeSet<>();
        for (String sample : samples) {
            released.addAll(seriesOf(Files.readString(SAMPLES.resolve(sample + ".metrics"))));
        }
        assertThat(released).isNotEmpty();
        released.removeAll(seriesOf(page));
        return List.copyOf(released);
    }

    private static List<String> seriesOf(String page) {
        return page.lines()
                .filter(line -> !line.startsWith("# HELP"))
                .map(line -> line.startsWith("#") ? line : line.replaceFirst(" \\S+$", ""))
                .toList();
    }

    /** A line is a field's path and its type. */
    static void assertFieldsKept(String list, JsonNode result) throws IOException {
        Set<String> now = new TreeSet<>();
        describe("", result, now);
        List<String> released = released(list, now);
        List<String> vacant = released.stream()
                .filter(line -> line.endsWith(MAY_BE_VACANT))
                .map(line -> line.substring(0, line.indexOf(' ')))
                .filter(path -> now.contains(path + " null") || now.contains(path + "[] none"))
                .toList();
        assertThat(released)
                .filteredOn(line -> !now.contains(line.replace(MAY_BE_VACANT, ""))
                        && vacant.stream().noneMatch(path -> isExcused(line, path, now)))
                .as("released in %s, and now gone or changed", list)
                .isEmpty();
    }

    /** Where another element of the same list has a value, that one is held to the released type. */
    private static boolean isExcused(String line, String vacantPath, Set<String> now) {
        return (line.startsWith(vacantPath + " ")
                        || line.startsWith(vacantPath + ".")
                        || line.startsWith(vacantPath + "[]"))
                && now.stream()
                        .noneMatch(
                                seen -> seen.matches("\\Q" + vacantPath + "\\E(\\[])? (object|string|number|boolean)"));
    }

    private static void describe(String path, JsonNode node, Set<String> lines) {
        if (!path.isEmpty()) {
            lines.add(path + " " + node.getNodeType().name().toLowerCase(Locale.ROOT));
        }
        if (node.isArray() && node.isEmpty()) {
            lines.add(path + "[] none");
        } else if (node.isArray()) {
            node.forEach(element -> describe(path + "[]", element, lines));
        } else {
            node.properties().forEach(field -> describe(path + "." + field.getKey(), field.getValue(), lines));
        }
    }

    private static List<String> released(String list, Collection<String> now) throws IOException {
        Path seen = Files.createDirectories(Path.of(System.getProperty("build.directory"), "surface"));
        Files.write(seen.resolve(list + ".txt"), new TreeSet<>(now));
        List<String> released = Files.readAllLines(LISTS.resolve(list + ".txt"));
        assertThat(released).isNotEmpty();
        return released;
    }
}

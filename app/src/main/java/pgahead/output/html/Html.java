package pgahead.output.html;

import static j2html.TagCreator.body;
import static j2html.TagCreator.code;
import static j2html.TagCreator.dd;
import static j2html.TagCreator.details;
import static j2html.TagCreator.div;
import static j2html.TagCreator.dl;
import static j2html.TagCreator.document;
import static j2html.TagCreator.dt;
import static j2html.TagCreator.each;
import static j2html.TagCreator.figcaption;
import static j2html.TagCreator.figure;
import static j2html.TagCreator.h1;
import static j2html.TagCreator.h2;
import static j2html.TagCreator.h3;
import static j2html.TagCreator.h4;
import static j2html.TagCreator.head;
import static j2html.TagCreator.html;
import static j2html.TagCreator.main;
import static j2html.TagCreator.meta;
import static j2html.TagCreator.p;
import static j2html.TagCreator.pre;
import static j2html.TagCreator.rawHtml;
import static j2html.TagCreator.script;
import static j2html.TagCreator.section;
import static j2html.TagCreator.style;
import static j2html.TagCreator.summary;
import static j2html.TagCreator.table;
import static j2html.TagCreator.tbody;
import static j2html.TagCreator.td;
import static j2html.TagCreator.th;
import static j2html.TagCreator.thead;
import static j2html.TagCreator.title;
import static j2html.TagCreator.tr;

import j2html.tags.DomContent;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Base64;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;
import pgahead.output.Chart;
import pgahead.output.Part;
import tools.jackson.databind.json.JsonMapper;

/**
 * The only place that makes markup. Every string goes through j2html's escaping; a chart's figures travel in an attribute;
 * and the page's policy lets nothing load, and no script run but its own.
 */
final class Html {
    record Section(String title, List<Part> parts) {}

    /** Longer text is prose, which wraps and aligns left. */
    private static final int LONGEST_FIGURE = 20;

    private static final int MOST_NARROW_COLUMNS = 5;

    private Html() {}

    static String page(String name, List<Section> sections) {
        String code = resource("echarts.common.min.js") + "\n" + resource("report.js");
        return document(html(
                                head(
                                        meta().withCharset("utf-8"),
                                        meta().attr("http-equiv", "Content-Security-Policy")
                                                .withContent(
                                                        "default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-"
                                                                + sha256(code) + "'"),
                                        meta().withName("viewport").withContent("width=device-width, initial-scale=1"),
                                        title(name),
                                        style(rawHtml(resource("report.css")))),
                                body(
                                        main(
                                                h1(name),
                                                each(
                                                        sections,
                                                        next -> section(
                                                                h2(next.title()),
                                                                div(each(next.parts(), Html::markup))
                                                                        .withClass("parts")))),
                                        script(rawHtml(code))))
                        .withLang("en"))
                + "\n";
    }

    private static DomContent markup(Part part) {
        return switch (part) {
            case Part.Heading heading -> h3(heading.text());
            case Part.Paragraph paragraph -> p(paragraph.text());
            case Part.Verdict verdict -> p(verdict.text()).withClass("verdict");
            case Part.Note note ->
                p((note.label().equals("Note") ? "" : note.label() + ": ") + note.text())
                        .withClass("note");
            case Part.Code text -> pre(code(text.text().stripTrailing()));
            case Part.Table rows -> grid(rows);
            case Part.Entries list ->
                div(
                        p(list.caption()).withClass("caption"),
                        dl(each(
                                list.entries(),
                                entry -> each(dt(entry.term()), each(entry.sentences(), sentence -> dd(sentence))))));
            case Chart chart ->
                figure(
                        h4(chart.title()),
                        div().withClass("chart")
                                .attr("role", "img")
                                .attr("aria-label", chart.title() + "; the figures follow as a table")
                                .withData("chart", JsonMapper.shared().writeValueAsString(chart)),
                        details(summary("Figures"), grid(chart.figures())),
                        figcaption(chart.caption()));
        };
    }

    /** A table that is too wide for a phone scrolls by itself. */
    private static DomContent grid(Part.Table content) {
        List<List<Part.Cell>> rows = content.rows();
        Set<Integer> prose = new HashSet<>();
        rows.stream()
                .skip(1)
                .forEach(row -> IntStream.range(1, row.size())
                        .filter(column -> row.get(column).text().length() > LONGEST_FIGURE)
                        .forEach(prose::add));
        return div(
                        p(content.caption()).withClass("caption"),
                        div(table(
                                                thead(line(rows.getFirst(), true, prose)),
                                                tbody(each(
                                                        rows.subList(1, rows.size()), row -> line(row, false, prose))))
                                        .attr("aria-label", content.caption()))
                                .withClass("scroll")
                                .withTabindex(0))
                .withCondClass(prose.isEmpty() && rows.getFirst().size() <= MOST_NARROW_COLUMNS, "narrow");
    }

    private static DomContent line(List<Part.Cell> cells, boolean isHeader, Set<Integer> prose) {
        return tr(each(cells, (column, cell) -> {
            String text = cell.text() + cell.tone().mark;
            String classes = cell.tone().name().toLowerCase(Locale.ROOT) + (prose.contains(column) ? " prose" : "");
            return isHeader || column == 0
                    ? th(text).withScope(isHeader ? "col" : "row").withClass(classes)
                    : td(text).withClass(classes);
        }));
    }

    private static String resource(String name) {
        try (InputStream content = Objects.requireNonNull(Html.class.getResourceAsStream(name), name)) {
            // A browser hashes a script after it has made its line ends alike.
            return new String(content.readAllBytes(), StandardCharsets.UTF_8).replace("\r\n", "\n");
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    private static String sha256(String text) {
        try {
            return Base64.getEncoder()
                    .encodeToString(MessageDigest.getInstance("SHA-256").digest(text.getBytes(StandardCharsets.UTF_8)));
        } catch (NoSuchAlgorithmException impossible) {
            throw new IllegalStateException(impossible);
        }
    }
}

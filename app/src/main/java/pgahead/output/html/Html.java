package pgahead.output.html;

import static j2html.TagCreator.body;
import static j2html.TagCreator.button;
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
import static j2html.TagCreator.iff;
import static j2html.TagCreator.li;
import static j2html.TagCreator.main;
import static j2html.TagCreator.meta;
import static j2html.TagCreator.p;
import static j2html.TagCreator.pre;
import static j2html.TagCreator.rawHtml;
import static j2html.TagCreator.script;
import static j2html.TagCreator.section;
import static j2html.TagCreator.span;
import static j2html.TagCreator.strong;
import static j2html.TagCreator.style;
import static j2html.TagCreator.summary;
import static j2html.TagCreator.text;
import static j2html.TagCreator.title;
import static j2html.TagCreator.ul;

import com.google.common.hash.Hashing;
import j2html.tags.DomContent;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.Base64;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;
import pgahead.output.Chart;
import pgahead.output.Part;
import tools.jackson.databind.json.JsonMapper;

/**
 * With {@link HtmlTable}, the only place that makes markup. Every string goes through j2html's escaping; a chart's figures travel in an attribute;
 * and the page's policy lets nothing load, and no script run but its own.
 */
final class Html {
    record Section(String title, List<Part> parts) {}

    /** The shapes that report.js gives the series, in order. */
    private static final String SYMBOLS = "●■▲◆○□△◇";

    /** One of pgahead's in a sentence, with its options and the capitals that stand for their values. */
    private static final Pattern COMMAND = Pattern.compile(
            "pgahead (?:agent|watch|tune|prove|apply|report|sweep|ipc|index follow|wal follow|wal inspect|warm(?: (?:load|save|status|evict))?)\\b(?: (?:--format [a-z]+|--?[a-zA-Z][a-z-]*|[A-Z]+\\b))*");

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
            case Part.Paragraph paragraph ->
                p(withCommands(paragraph.text())).withCondClass(paragraph.text().endsWith(":"), "lead");
            case Part.Verdict verdict -> p(verdict.text()).withClass("verdict");
            case Part.Note note ->
                p(strong(note.label() + ": "), withCommands(note.text()))
                        .withClass(note.label().equals(Part.Note.NEXT) ? "next" : "note");
            case Part.Code block ->
                div(
                                pre(code(block.text().stripTrailing())),
                                button("Copy").withType("button").attr("aria-live", "polite"))
                        .withClass("code");
            case Part.Table rows -> HtmlTable.of(rows);
            case Part.Entries list ->
                div(
                        iff(!list.caption().isEmpty(), p(list.caption()).withClass("caption")),
                        dl(each(
                                        list.entries(),
                                        entry -> each(
                                                dt(entry.term()), each(entry.details(), detail -> dd(markup(detail))))))
                                .withCondClass(list.hasShortTerms(), "columns"));
            case Chart chart ->
                figure(
                        h4(chart.title()),
                        div().withClass("chart")
                                .attr("role", "img")
                                .attr("aria-label", chart.title() + "; the figures follow as a table")
                                .withData("chart", JsonMapper.shared().writeValueAsString(chart)),
                        key(chart),
                        details(summary("Figures"), HtmlTable.of(chart.figures())),
                        figcaption(chart.caption()));
        };
    }

    private static DomContent withCommands(String sentences) {
        List<String> pieces = List.of(COMMAND.splitWithDelimiters(sentences, -1));
        return each(pieces, (index, piece) -> index % 2 == 1 ? code(piece) : text(piece));
    }

    /** As HTML, which wraps where a legend in the drawing would be cut off. */
    private static DomContent key(Chart chart) {
        return ul(
                        each(
                                chart.series(),
                                (index, series) -> li(
                                        span(chart.x().scale() == Chart.Scale.TIME
                                                        ? "■"
                                                        : String.valueOf(SYMBOLS.charAt(index % SYMBOLS.length())))
                                                .withStyle("color: var(--series-" + index % SYMBOLS.length() + ")"),
                                        text(" " + series.name()))),
                        each(
                                chart.marks(),
                                (index, mark) -> li("Dashed line " + (char) ('A' + index) + ": " + mark.label() + ".")
                                        .withClass("mark")))
                .withClass("key");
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
        return Base64.getEncoder()
                .encodeToString(Hashing.sha256()
                        .hashString(text, StandardCharsets.UTF_8)
                        .asBytes());
    }
}

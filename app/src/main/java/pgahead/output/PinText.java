package pgahead.output;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import pgahead.postgres.testbed.StoredPin;
import pgahead.prove.result.ChangeRequest;
import pgahead.prove.result.Pin;
import pgahead.util.Units;

/** The words for the pins of a proof, and for what {@code index follow} would add. */
record PinText(ChangeRequest request) {
    /** After the server's changes, if {@code afterOthers}. Empty without pins. */
    String headline(boolean afterOthers) {
        return request.pinnedMs()
                .map(ms -> (afterOthers ? " Also pin " : "Keep the server's settings, and pin ")
                        + (request.pinned().size() == 1
                                ? "the plan of one query"
                                : "the plans of " + request.pinned().size() + " queries")
                        + ". In all that is " + Units.duration(ms) + " in place of "
                        + Units.duration(request.beforeMs()) + ".")
                .orElse("");
    }

    List<String> aboutQueries() {
        List<String> sentences = new ArrayList<>();
        ProofVerdict.naming(
                        "Pinned",
                        pinned(false)
                                .map(item -> item.name() + ", "
                                        + RatioText.inWords(
                                                item.pin().orElseThrow().ratio()))
                                .toList())
                .ifPresent(sentences::add);
        ProofVerdict.naming(
                        "Slower unless pinned to the present plan",
                        pinned(true).map(ChangeRequest.Item::name).toList())
                .ifPresent(sentences::add);
        request.followedMs()
                .ifPresent(ms ->
                        sentences.add("With pgahead index follow or pgahead agent running, the queries would take "
                                + Units.duration(ms) + " in all."));
        return sentences;
    }

    boolean needsApplication() {
        return request.pinned().stream()
                .anyMatch(item -> item.pin().orElseThrow().stored().isEmpty());
    }

    boolean hasStored() {
        return request.pinned().stream()
                .anyMatch(item -> item.pin().orElseThrow().stored().isPresent());
    }

    static List<Part> of(Pin pin) {
        String lead = pin.keepsPlan() ? "Pin it to the plan that it has now." : "Pinned" + gain(pin);
        return pin.stored()
                .map(stored -> List.<Part>of(
                        new Part.Paragraph(lead + " " + where(stored)),
                        new Part.Code(stored.text().isEmpty() ? assignments("SET", pin.settings()) : stored.text())))
                .orElse(List.of(
                        new Part.Paragraph(lead + " In its transaction, run:"),
                        new Part.Code(assignments("SET LOCAL", pin.settings()))));
    }

    static List<Part> ofFollower(Pin pin) {
        return pin.settings().isEmpty()
                ? List.of(new Part.Paragraph("Beside index follow, with no pin" + gain(pin)))
                : List.of(
                        new Part.Paragraph("Beside index follow" + gain(pin) + " That takes:"),
                        new Part.Code(assignments("SET LOCAL", pin.settings())));
    }

    static String assignments(String lead, Map<String, String> settings) {
        return settings.entrySet().stream()
                .map(entry -> lead + " " + entry.getKey() + " = '" + entry.getValue() + "';")
                .collect(Collectors.joining(" "));
    }

    private Stream<ChangeRequest.Item> pinned(boolean keepingPlan) {
        return request.pinned().stream().filter(item -> item.pin().orElseThrow().keepsPlan() == keepingPlan);
    }

    private static String gain(Pin pin) {
        return ", it is " + RatioText.withInterval(pin.ratio()) + " than now"
                + pin.cold()
                        .map(cold -> ": " + RatioText.inWords(cold) + " cold, and " + RatioText.inWords(pin.warm())
                                + " warm")
                        .orElse("")
                + "."
                + (pin.plan().isEmpty() ? "" : " Its plan is then " + QueryText.withoutRepeats(pin.plan()) + ".");
    }

    private static String where(StoredPin stored) {
        return "pgahead apply stores this "
                + switch (stored.form()) {
                    case PG_STASH_ADVICE -> "with pg_stash_advice:";
                    case PG_HINT_PLAN -> "in pg_hint_plan's table:";
                    case FUNCTION -> "for the function " + stored.target() + ":";
                    case ROLE -> "for the role " + stored.target() + ", which runs nothing else:";
                };
    }
}

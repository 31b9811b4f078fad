package pgahead.output.html;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import pgahead.host.Machine;
import pgahead.output.Part;
import pgahead.output.ReportSection;
import pgahead.output.SavedResults;
import pgahead.output.SavedResults.Subject;
import pgahead.output.Sections;
import pgahead.output.json.Provenance;
import pgahead.result.CommandResult;
import pgahead.util.Units;

/** Results as one HTML file that needs nothing else: the verdict, the evidence, and how to reproduce it. */
public final class Report {
    private Report() {}

    public static String of(Record result, Provenance provenance) {
        return of(new SavedResults(List.of(new Subject("", Sections.of(result), Optional.of(provenance)))));
    }

    public static String of(SavedResults results) {
        List<Subject> subjects = results.subjects();
        Map<String, List<Subject>> byCommand = results.byCommand();
        List<Part> verdict = new ArrayList<>();
        List<Part> evidence = new ArrayList<>();
        List<Part> eachAlone = new ArrayList<>();
        List<Part> context = new ArrayList<>(List.of(machines(subjects)));
        byCommand.values().stream().filter(alike -> alike.size() > 1).forEach(alike -> {
            SavedResults.Compared compared = SavedResults.compare(alike);
            verdict.addAll(compared.verdict());
            verdict.add(Part.Note.next(compared.nextStep()));
            evidence.addAll(compared.evidence());
        });
        for (Subject subject : subjects) {
            ReportSection section = subject.section();
            // A result that is compared has its own verdict after the comparison, which is what the reader came for.
            boolean isCompared =
                    Objects.requireNonNull(byCommand.get(section.result().command()))
                                    .size()
                            > 1;
            List<Part> own = isCompared ? eachAlone : verdict;
            if (subjects.size() > 1) {
                (isCompared ? Stream.of(own, context) : Stream.of(own, evidence, context))
                        .forEach(parts -> parts.add(new Part.Heading(subject.label())));
            }
            own.addAll(section.verdict());
            own.addAll(section.toPaste());
            own.addAll(Part.Note.all(section.warnings()));
            if (!isCompared) {
                verdict.add(Part.Note.next(section.nextStep()));
            }
            (isCompared ? eachAlone : evidence).addAll(section.evidence());
            context.add(new Part.Paragraph(section.method()));
            subject.provenance().ifPresent(run -> {
                context.add(new Part.Paragraph("To reproduce it:"));
                context.add(new Part.Code(run.commandLine()));
            });
        }
        return Html.page(
                "pgahead " + String.join(", ", byCommand.keySet()),
                Stream.of(
                                new Html.Section("Verdict", verdict),
                                new Html.Section("Evidence", evidence),
                                new Html.Section("Each result", eachAlone),
                                new Html.Section("Machine and method", context))
                        .filter(section -> !section.parts().isEmpty())
                        .toList());
    }

    private static Part machines(List<Subject> subjects) {
        List<Map<String, String>> columns =
                subjects.stream().map(subject -> factsOf(subject)).toList();
        if (columns.size() == 1) {
            return new Part.Entries(
                    "Where pgahead ran:",
                    columns.getFirst().entrySet().stream()
                            .skip(1)
                            .filter(fact -> !fact.getValue().isEmpty())
                            .map(fact -> Part.Entry.of(fact.getKey(), fact.getValue()))
                            .toList());
        }
        return Part.Table.of(
                "Where pgahead ran:",
                columns.getFirst().keySet().stream()
                        .map(name -> Part.Table.row(name, columns.stream().map(facts -> facts.getOrDefault(name, ""))))
                        .filter(row -> row.stream().skip(1).anyMatch(value -> !value.isEmpty()))
                        .toList());
    }

    private static Map<String, String> factsOf(Subject subject) {
        CommandResult result = subject.section().result();
        Machine machine = result.machine();
        Map<String, String> facts = new LinkedHashMap<>();
        facts.put("Result", subject.label());
        facts.put("Date", subject.provenance().map(Provenance::date).orElse(""));
        facts.put(
                "pgahead", subject.provenance().map(Provenance::pgaheadVersion).orElse(""));
        facts.put(
                "PostgreSQL", subject.section().pgVersion().map(String::valueOf).orElse(""));
        facts.put("System", machine.kernel() + ", " + machine.architecture());
        facts.put("Cores", String.valueOf(machine.cores()));
        facts.put(
                "Memory",
                Units.size(machine.memoryBytes())
                        + machine.memoryLimitBytes()
                                .map(bytes -> ", limited to " + Units.size(bytes))
                                .orElse(""));
        facts.put("Directory", machine.directory());
        facts.put(
                "File system",
                machine.fileSystem()
                        + machine.device().map(name -> " on " + name).orElse(""));
        facts.put("Read-ahead", machine.readAheadKb().map(kb -> kb + " kB").orElse(""));
        return facts;
    }
}

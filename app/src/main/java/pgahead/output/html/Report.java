package pgahead.output.html;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import pgahead.experiment.ipc.IpcResult;
import pgahead.experiment.sweep.SweepResult;
import pgahead.host.Machine;
import pgahead.output.BeforeAfterParts;
import pgahead.output.Part;
import pgahead.output.ReportSection;
import pgahead.output.Sections;
import pgahead.output.json.Provenance;
import pgahead.prove.ProveResult;
import pgahead.replay.inspect.WalSummary;
import pgahead.result.ResultFile;
import pgahead.tune.TuneResult;
import pgahead.util.BadInputException;
import pgahead.util.Units;
import pgahead.warm.CacheStatus;
import pgahead.watch.WatchResult;

/** Results as one HTML file that needs nothing else: the verdict, the evidence, and how to reproduce it. */
public final class Report {
    /** A result, under the name by which the report refers to it. */
    record Subject(String label, ReportSection section, Optional<Provenance> provenance) {}

    public static final int MAX_RESULTS = 8;

    private static final Map<String, Class<? extends Record>> TYPES = new TreeMap<>(Map.of(
            TuneResult.COMMAND,
            TuneResult.class,
            ProveResult.COMMAND,
            ProveResult.class,
            SweepResult.COMMAND,
            SweepResult.class,
            IpcResult.COMMAND,
            IpcResult.class,
            WalSummary.COMMAND,
            WalSummary.class,
            CacheStatus.COMMAND,
            CacheStatus.class,
            WatchResult.COMMAND,
            WatchResult.class));

    private Report() {}

    public static String of(Record result, Provenance provenance) {
        return render(List.of(new Subject("", Sections.of(result), Optional.of(provenance))));
    }

    public static String ofSaved(List<Path> files) {
        return render(read(files));
    }

    /** What a report leads with, for a terminal: the comparisons, or where there are none, each result's own answer. */
    public static List<Part> summaryOf(List<Path> files) {
        List<Subject> subjects = read(files);
        List<Part> parts = new ArrayList<>();
        for (List<Subject> alike : byCommand(subjects).values()) {
            if (alike.size() == 1) {
                parts.addAll(alike.getFirst().section().forTerminal());
            } else {
                Part next = compare(alike, parts, parts);
                parts.add(next);
            }
        }
        return parts;
    }

    /** Returns the next step. */
    private static Part compare(List<Subject> alike, List<Part> verdict, List<Part> evidence) {
        if (alike.getFirst().section().result() instanceof WatchResult before) {
            List<BeforeAfterParts> changes = alike.stream()
                    .skip(1)
                    .map(later -> new BeforeAfterParts(alike.getFirst().label(), before, later.label(), (WatchResult)
                            later.section().result()))
                    .toList();
            changes.forEach(change -> verdict.addAll(change.all()));
            return Part.Note.next(changes.getLast().nextStep());
        }
        Comparison comparison = new Comparison(alike);
        verdict.addAll(comparison.verdict());
        evidence.addAll(comparison.evidence());
        return Part.Note.next(comparison.nextStep());
    }

    private static Map<String, List<Subject>> byCommand(List<Subject> subjects) {
        return subjects.stream()
                .collect(Collectors.groupingBy(
                        subject -> subject.section().result().command(), LinkedHashMap::new, Collectors.toList()));
    }

    private static List<Subject> read(List<Path> files) {
        boolean namesDiffer = files.stream().map(Path::getFileName).distinct().count() == files.size();
        List<Subject> subjects = new ArrayList<>();
        for (Path file : files) {
            ResultFile.Saved saved = ResultFile.open(file, List.copyOf(TYPES.keySet()));
            Provenance.Envelope envelope = saved.as(Provenance.Envelope.class);
            String label = namesDiffer ? String.valueOf(file.getFileName()) : (subjects.size() + 1) + ": " + file;
            subjects.add(new Subject(
                    label.replaceFirst("(?i)\\.json$", ""),
                    Sections.of(saved.as(Objects.requireNonNull(TYPES.get(envelope.command())))),
                    envelope.run()));
            requireConsistent(subjects.getLast(), file);
        }
        return subjects;
    }

    /** Each field may be of the right kind while lists that belong together disagree, or a figure is no number. */
    private static void requireConsistent(Subject subject, Path file) {
        try {
            render(List.of(subject));
            subject.section().figures();
        } catch (IndexOutOfBoundsException | NoSuchElementException | IllegalArgumentException broken) {
            throw new BadInputException(
                    file + " is not a whole result of pgahead "
                            + subject.section().result().command()
                            + ": its parts do not fit together. If nobody has edited it, this is a bug in pgahead; run again with --verbose and report it",
                    broken);
        }
    }

    private static String render(List<Subject> subjects) {
        Map<String, List<Subject>> byCommand = byCommand(subjects);
        List<Part> verdict = new ArrayList<>();
        List<Part> evidence = new ArrayList<>();
        List<Part> context = new ArrayList<>(List.of(machines(subjects)));
        byCommand.values().stream().filter(alike -> alike.size() > 1).forEach(alike -> {
            Part next = compare(alike, verdict, evidence);
            verdict.add(next);
        });
        for (Subject subject : subjects) {
            ReportSection section = subject.section();
            if (subjects.size() > 1) {
                Stream.of(verdict, evidence, context).forEach(parts -> parts.add(new Part.Heading(subject.label())));
            }
            verdict.addAll(section.verdict());
            verdict.addAll(section.toPaste());
            verdict.addAll(Part.Note.all(section.result().warnings()));
            if (Objects.requireNonNull(byCommand.get(section.result().command()))
                            .size()
                    == 1) {
                verdict.add(Part.Note.next(section.nextStep()));
            }
            evidence.addAll(section.evidence());
            context.add(new Part.Paragraph(section.method()));
            subject.provenance().ifPresent(run -> {
                context.add(new Part.Paragraph("To reproduce it:"));
                context.add(new Part.Code(run.commandLine()));
            });
        }
        return Html.page(
                "pgahead " + String.join(", ", byCommand.keySet()),
                List.of(
                        new Html.Section("Verdict", verdict),
                        new Html.Section("Evidence", evidence),
                        new Html.Section("Machine and method", context)));
    }

    private static Part machines(List<Subject> subjects) {
        Map<String, Function<Subject, String>> facts = new LinkedHashMap<>();
        facts.put(
                "Result",
                subject -> subjects.size() > 1
                        ? subject.label()
                        : subject.section().result().command());
        facts.put("Date", subject -> subject.provenance().map(Provenance::date).orElse(""));
        facts.put(
                "pgahead",
                subject -> subject.provenance().map(Provenance::pgaheadVersion).orElse(""));
        facts.put(
                "PostgreSQL",
                subject -> subject.section().pgVersion().map(String::valueOf).orElse(""));
        Map<String, Function<Machine, String>> ofMachine = new LinkedHashMap<>();
        ofMachine.put("System", machine -> machine.kernel() + ", " + machine.architecture());
        ofMachine.put("Cores", machine -> String.valueOf(machine.cores()));
        ofMachine.put(
                "Memory",
                machine -> Units.size(machine.memoryBytes())
                        + machine.memoryLimitBytes()
                                .map(bytes -> ", limited to " + Units.size(bytes))
                                .orElse(""));
        ofMachine.put("Directory", Machine::directory);
        ofMachine.put(
                "File system",
                machine -> machine.fileSystem()
                        + machine.device().map(name -> " on " + name).orElse(""));
        ofMachine.put(
                "Read-ahead",
                machine -> machine.readAheadKb().map(kb -> kb + " kB").orElse(""));
        ofMachine.forEach((name, fact) ->
                facts.put(name, subject -> fact.apply(subject.section().result().machine())));
        return Part.Table.of(
                "Where pgahead ran",
                facts.entrySet().stream()
                        .map(fact -> Stream.concat(
                                        Stream.of(fact.getKey()),
                                        subjects.stream().map(fact.getValue()))
                                .toList())
                        .filter(row -> row.stream().skip(1).anyMatch(value -> !value.isEmpty()))
                        .toList());
    }
}

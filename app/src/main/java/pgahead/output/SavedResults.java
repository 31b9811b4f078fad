package pgahead.output;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import pgahead.experiment.ipc.IpcResult;
import pgahead.experiment.sweep.SweepResult;
import pgahead.history.History;
import pgahead.history.Timeline;
import pgahead.output.json.Provenance;
import pgahead.prove.result.ProveResult;
import pgahead.replay.inspect.WalSummary;
import pgahead.result.ResultFile;
import pgahead.tune.TuneResult;
import pgahead.warm.CacheStatus;
import pgahead.watch.WatchResult;

/** The results that one report tells, for a terminal and for HTML alike. Those of one command are compared with the first of them. */
public record SavedResults(List<Subject> subjects) {
    /** A result, under the name by which the report refers to it. */
    public record Subject(String label, ReportSection section, Optional<Provenance> provenance) {}

    /** What there is to say of several results of one command. */
    public record Compared(List<Part> verdict, List<Part> evidence, String nextStep) {}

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

    public static SavedResults read(List<Path> files) {
        boolean namesDiffer = files.stream().map(Path::getFileName).distinct().count() == files.size();
        List<Subject> subjects = new ArrayList<>();
        for (Path file : files) {
            ResultFile.Saved saved = ResultFile.open(file, List.copyOf(TYPES.keySet()));
            Provenance.Envelope envelope = saved.as(Provenance.Envelope.class);
            String label = namesDiffer ? String.valueOf(file.getFileName()) : (subjects.size() + 1) + ": " + file;
            subjects.add(new Subject(
                    label.replaceFirst("(?i)\\.json$", ""),
                    Sections.of(withHistory(saved.as(Objects.requireNonNull(TYPES.get(envelope.command()))), saved)),
                    envelope.run()));
        }
        return new SavedResults(subjects);
    }

    private record Past(@JsonProperty("history") Optional<Timeline> timeline) {}

    private static Record withHistory(Record result, ResultFile.Saved saved) {
        return result instanceof WatchResult watch
                ? saved.as(Past.class)
                        .timeline()
                        .<Record>map(timeline -> new History.Result(watch, timeline))
                        .orElse(result)
                : result;
    }

    public Map<String, List<Subject>> byCommand() {
        return subjects.stream()
                .collect(Collectors.groupingBy(
                        subject -> subject.section().result().command(), LinkedHashMap::new, Collectors.toList()));
    }

    /** The comparisons, or where there are none, each result's own answer. */
    public List<Part> forTerminal() {
        List<Part> parts = new ArrayList<>();
        for (List<Subject> alike : byCommand().values()) {
            if (alike.size() == 1) {
                parts.addAll(alike.getFirst().section().forTerminal());
            } else {
                Compared compared = compare(alike);
                parts.addAll(compared.verdict());
                parts.addAll(compared.evidence());
                parts.add(Part.Note.next(compared.nextStep()));
            }
        }
        return parts;
    }

    public static Compared compare(List<Subject> alike) {
        if (alike.getFirst().section().result() instanceof WatchResult before) {
            List<BeforeAfterParts> changes = alike.stream()
                    .skip(1)
                    .map(later -> new BeforeAfterParts(
                            alike.getFirst().label(),
                            before,
                            later.label(),
                            (WatchResult) later.section().result(),
                            alike.size() - 1))
                    .toList();
            return new Compared(
                    changes.stream().flatMap(change -> change.all().stream()).toList(),
                    List.of(),
                    changes.getLast().nextStep());
        }
        Comparison comparison = new Comparison(alike);
        return new Compared(comparison.verdict(), comparison.evidence(), comparison.nextStep());
    }
}

package pgahead.result;

import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import pgahead.advice.Advice;
import pgahead.advice.Advisor;
import pgahead.advice.CostRatio;
import pgahead.advice.ServerFacts;
import pgahead.common.ResultFormat;
import pgahead.profile.Machine;
import pgahead.profile.StorageProfile;

/**
 * What {@code tune} prints and saves. Its fields are a promise to scripts, and to files that users have kept.
 *
 * @param warnings about the measurement; they stay with it when it is advised from again
 * @param notes about this advice
 */
public record TuneResult(
        int format,
        String command,
        Machine machine,
        List<String> warnings,
        int pgVersion,
        Optional<Double> cacheHit,
        StorageProfile storage,
        List<CostRatio> costByCacheHit,
        List<Advice> advice,
        List<String> notes) {

    /** The part of a saved result that advice is made from. */
    public record Measurement(Machine machine, List<String> warnings, StorageProfile storage) {
        public Measurement {
            warnings = List.copyOf(warnings);
        }
    }

    public static final String COMMAND = "tune";

    public static TuneResult advise(Measurement measured, ServerFacts server) {
        Advisor.Outcome outcome = Advisor.advise(measured.storage(), measured.machine(), server);
        return new TuneResult(
                ResultFormat.CURRENT,
                COMMAND,
                measured.machine(),
                measured.warnings(),
                server.version(),
                server.cacheHit().stream().boxed().findFirst(),
                measured.storage(),
                outcome.costByCacheHit(),
                outcome.advice(),
                outcome.notes());
    }

    public List<String> notesAndWarnings() {
        return Stream.concat(notes.stream(), warnings.stream()).toList();
    }
}

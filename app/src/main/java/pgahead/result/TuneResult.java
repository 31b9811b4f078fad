package pgahead.result;

import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import pgahead.common.ResultFormat;
import pgahead.server.ServerReport;
import pgahead.tune.advice.Advice;
import pgahead.tune.advice.Advisor;
import pgahead.tune.advice.CostRatio;
import pgahead.tune.advice.ServerFacts;
import pgahead.tune.advice.TablespaceAdvisor;
import pgahead.tune.profile.CommandResult;
import pgahead.tune.profile.Machine;
import pgahead.tune.profile.ServerIdentity;
import pgahead.tune.profile.StorageProfile;
import pgahead.tune.profile.TablespaceDisk;

/**
 * What {@code tune} prints and saves. Its fields are a promise to scripts, and to files that users have kept.
 *
 * @param warnings about the measurement; they stay with it when it is advised from again
 * @param notes about this advice
 * @param server the one through which it was measured
 * @param inForce on the running server that the advice is for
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
        List<String> notes,
        List<TablespaceDisk> tablespaces,
        Optional<ServerIdentity> server,
        Optional<ServerReport> inForce,
        boolean currentIsDefault)
        implements CommandResult {

    /** The part of a saved result that advice is made from. */
    public record Measurement(
            Machine machine,
            List<String> warnings,
            StorageProfile storage,
            Optional<List<TablespaceDisk>> tablespaces,
            Optional<ServerIdentity> server) {
        public Measurement {
            warnings = List.copyOf(warnings);
            tablespaces = tablespaces.map(List::copyOf);
        }
    }

    public static final String COMMAND = "tune";

    public static TuneResult advise(Measurement measured, ServerFacts server) {
        Advisor.Outcome outcome = Advisor.advise(measured.storage(), measured.machine(), server);
        List<TablespaceDisk> tablespaces = measured.tablespaces().orElse(List.of());
        return new TuneResult(
                ResultFormat.CURRENT,
                COMMAND,
                measured.machine(),
                measured.warnings(),
                server.version(),
                server.cacheHit().stream().boxed().findFirst(),
                measured.storage(),
                outcome.costByCacheHit(),
                TablespaceAdvisor.extend(outcome.advice(), tablespaces, server),
                outcome.notes(),
                tablespaces,
                measured.server(),
                Optional.empty(),
                true);
    }

    /** Once the current values are a real server's. */
    public TuneResult forServer(List<Advice> fitted, List<String> furtherNotes, Optional<ServerReport> report) {
        return new TuneResult(
                format,
                command,
                machine,
                warnings,
                pgVersion,
                cacheHit,
                storage,
                costByCacheHit,
                fitted,
                Stream.concat(furtherNotes.stream(), notes.stream()).toList(),
                tablespaces,
                server,
                report,
                false);
    }

    public List<String> notesAndWarnings() {
        return Stream.concat(notes.stream(), warnings.stream()).toList();
    }
}

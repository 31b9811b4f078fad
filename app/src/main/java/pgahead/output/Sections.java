package pgahead.output;

import pgahead.experiment.ipc.IpcResult;
import pgahead.experiment.sweep.SweepResult;
import pgahead.history.History;
import pgahead.prove.result.ProveResult;
import pgahead.replay.inspect.WalSummary;
import pgahead.tune.TuneResult;
import pgahead.warm.CacheStatus;
import pgahead.watch.WatchResult;

/** Which section tells which result. */
public final class Sections {
    private Sections() {}

    public static ReportSection of(Record result) {
        return switch (result) {
            case TuneResult tune -> new TuneSection(tune);
            case ProveResult prove -> new ProveSection(prove);
            case SweepResult sweep -> new SweepSection(sweep);
            case WatchResult watch -> new WatchSection(watch);
            case History.Result history -> new HistorySection(history);
            case IpcResult ipc -> new IpcSection(ipc);
            case WalSummary wal -> TableSection.of(wal);
            case CacheStatus status -> TableSection.of(status, false);
            default -> throw new IllegalStateException("no report for " + result.getClass());
        };
    }
}

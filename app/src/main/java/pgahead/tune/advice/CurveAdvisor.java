package pgahead.tune.advice;

import java.util.ArrayList;
import java.util.List;
import pgahead.common.Units;
import pgahead.postgres.settings.Setting;
import pgahead.tune.profile.Scan;
import pgahead.tune.profile.StorageProfile;

/** Advises from the depth curve alone, where no scans could be timed. Since that says nothing of dense scans, it only raises. */
final class CurveAdvisor {
    private static final int MAX_CONCURRENCY = 256;

    private CurveAdvisor() {}

    static boolean canAdvise(StorageProfile storage) {
        return storage.conditions().via().isPresent() && storage.depthCurve().size() > 1;
    }

    static List<Advice> advise(StorageProfile storage, ServerFacts server) {
        int knee = storage.saturatingDepth();
        String curve = "The disk gives " + Units.number(storage.iopsAt(knee)) + " IOPS at depth " + knee;
        List<Advice> advice = new ArrayList<>();
        for (Setting setting : List.of(Setting.EFFECTIVE_IO_CONCURRENCY, Setting.MAINTENANCE_IO_CONCURRENCY)) {
            int current = Integer.parseInt(server.current(setting));
            advice.add(
                    knee > Math.max(1, current)
                            ? server.advise(
                                    setting,
                                    Math.min(knee, MAX_CONCURRENCY),
                                    curve + ", against " + Units.number(storage.iopsAt(Math.max(1, current)))
                                            + ". Dense scans, which advice can slow, were not measured.")
                            : server.keep(setting, "No deeper queue was seen to gain."));
        }
        if (Setting.IO_WORKERS.existsIn(server.version())
                && server.current(Setting.IO_METHOD).equals("worker")) {
            int workers = Integer.parseInt(server.current(Setting.IO_WORKERS));
            advice.add(
                    Math.min(knee, Scan.MAX_WORKERS) > workers
                            ? server.advise(
                                    Setting.IO_WORKERS,
                                    Math.min(knee, Scan.MAX_WORKERS),
                                    "Its " + workers + " workers hold the server back: they allow it " + workers
                                            + " reads ahead at once. " + curve
                                            + ". More cost some throughput when many clients are warm.")
                            : server.keep(Setting.IO_WORKERS, "They reach the depth that was seen to gain."));
        }
        return advice;
    }
}

package pgahead.tune.probe;

import static pgahead.util.Units.significant;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import pgahead.host.Host;
import pgahead.measure.Pace;
import pgahead.measure.Rounds;
import pgahead.measure.Samples;
import pgahead.tune.profile.Scan;
import pgahead.tune.profile.ScanTime;

/** The trials that go through the page cache: enters each in the rounds, and sums up their samples. */
final class BufferedTrials {
    private static final List<Integer> WINDOW_KB = List.of(128, 256, 512, 1024, 2048, 4096);
    private static final double CACHED_WEIGHT = 0.2;

    private final Rounds rounds;
    private final RandomReads random;
    private final BufferedReads buffered;
    private final Host host;
    private final Pace pace;
    private final Samples cachedUs;
    private final Samples sequentialUs;
    private final Map<Integer, Samples> mbPerSByWindowKb = new TreeMap<>();
    private final Map<Scan, Samples> usByScan = new LinkedHashMap<>();

    /** Enters the page times. */
    BufferedTrials(Rounds rounds, RandomReads random, BufferedReads buffered, Host host, Pace pace) {
        this.rounds = rounds;
        this.random = random;
        this.buffered = buffered;
        this.host = host;
        this.pace = pace;
        cachedUs = rounds.add(CACHED_WEIGHT, (_, slice) -> buffered.cachedPageUs(slice));
        Rounds.Trial sequential = rested((_, slice) -> buffered.sequentialPageUs(slice));
        sequentialUs = rounds.add(DirectTrials.PAGE_WEIGHT, (round, slice) -> {
            pace.restBefore(buffered.sequentialTrialBytes());
            return sequential.measure(round, slice);
        });
    }

    /** Enters the trials that nothing can pace without changing their result. */
    void addScans(int version, int pinLimitBlocks, List<Scan> scans) {
        for (int kb : WINDOW_KB) {
            if (kb <= buffered.maxWindowKb()) {
                mbPerSByWindowKb.put(kb, rounds.add(1, rested((_, slice) -> buffered.windowMbPerS(kb, slice))));
            }
        }
        for (Scan scan : scans) {
            Rounds.Trial trial = (round, slice) -> buffered.scanUsPerBlock(scan, version, pinLimitBlocks, round, slice);
            usByScan.put(
                    scan,
                    scan.pattern() == Scan.Pattern.WARM
                            ? rounds.add(CACHED_WEIGHT, trial)
                            : rounds.add(1, rested(trial)));
        }
    }

    DirectTrials.Buffered results(Ceiling ceiling) {
        return new DirectTrials.Buffered(
                cachedUs,
                sequentialUs,
                mbPerSByWindowKb.entrySet().stream()
                        .map(entry ->
                                DirectTrials.throughput(entry.getKey(), ceiling.sequentialMbPerS(entry.getValue())))
                        .toList(),
                usByScan.entrySet().stream()
                        .map(entry -> scanTime(entry.getKey(), entry.getValue(), ceiling))
                        .toList());
    }

    private static ScanTime scanTime(Scan scan, Samples measuredUs, Ceiling ceiling) {
        Samples us = switch (scan.pattern()) {
            case SPARSE -> ceiling.randomPageUs(measuredUs);
            case DENSE, FULL -> ceiling.sequentialPageUs(measuredUs);
            case WARM -> measuredUs;
        };
        return new ScanTime(scan, significant(us.median()), significant(us.spread()), significant(us.quantile(0.1)));
    }

    /** These reads bypass the disk's rate limit, and so are rested for afterwards. */
    private Rounds.Trial rested(Rounds.Trial trial) {
        return (round, slice) -> {
            long startNanos = pace.clock().nanos();
            long bytesBefore = host.bytesReadFromStorage();
            double value = trial.measure(round, slice);
            // The kernel may still be reading ahead, which the next trial must not pay for.
            random.settle();
            pace.restAfter(startNanos, host.bytesReadFromStorage() - bytesBefore);
            return value;
        };
    }
}

package pgahead.watch;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import pgahead.host.SystemFiles;
import pgahead.postgres.datadir.ServerProcess;

/** Asks the kernel how long the server's processes waited for a processor. A busier host shows in that, whatever keeps it busy. */
final class ProcessorQueue {
    record Times(double runningSeconds, double queuedSeconds) {
        static final Times NONE = new Times(0, 0);

        Times plus(Times more) {
            return new Times(runningSeconds + more.runningSeconds, queuedSeconds + more.queuedSeconds);
        }

        double wantedSeconds() {
            return runningSeconds + queuedSeconds;
        }
    }

    /** Of /proc/stat's first line: user, nice, system, irq and softirq. */
    private static final List<Integer> WORK_FIELDS = List.of(1, 2, 3, 6, 7);

    private static final int STEAL_FIELD = 8;

    private final ServerProcess postmaster;
    private Map<Long, Times> timesByPid = Map.of();
    private double workTicks;
    private double stolenTicks;

    ProcessorQueue(ServerProcess postmaster) {
        this.postmaster = postmaster;
        growth();
    }

    /** Since the last call. What a process did before it ended meanwhile is lost. */
    Times growth() {
        Map<Long, Times> now = new HashMap<>();
        Times sum = Times.NONE;
        for (long pid : postmaster.children()) {
            List<String> nanos =
                    SystemFiles.words(SystemFiles.read(new ServerProcess(pid, postmaster.files()).file("schedstat")));
            Times times = new Times(field(nanos, 0) / 1e9, field(nanos, 1) / 1e9);
            Times earlier = timesByPid.getOrDefault(pid, Times.NONE);
            now.put(pid, times);
            sum = sum.plus(new Times(
                    Math.max(0, times.runningSeconds - earlier.runningSeconds),
                    Math.max(0, times.queuedSeconds - earlier.queuedSeconds)));
        }
        timesByPid = now;
        return sum.plus(new Times(0, sum.runningSeconds * stolenPerWork()));
    }

    /** A hypervisor's other guests make a process wait too, though in no queue of this kernel's. */
    private double stolenPerWork() {
        List<String> ticks =
                SystemFiles.words(SystemFiles.read(postmaster.files().path("/proc/stat"))
                        .lines()
                        .findFirst()
                        .orElse(""));
        double work = WORK_FIELDS.stream().mapToDouble(at -> field(ticks, at)).sum();
        double stolen = field(ticks, STEAL_FIELD);
        double share = Seconds.share(Math.max(0, stolen - stolenTicks), work - workTicks);
        workTicks = work;
        stolenTicks = stolen;
        return share;
    }

    private static double field(List<String> words, int at) {
        return at < words.size() ? (double) SystemFiles.number(words.get(at)).orElse(0) : 0;
    }
}

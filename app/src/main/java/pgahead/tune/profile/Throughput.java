package pgahead.tune.profile;

/**
 * Throughput at one request size or read-ahead window.
 *
 * @param mbPerS in millions of bytes, as disks are sold
 */
public record Throughput(int kb, double mbPerS, double spread) {
    private static final int MAX_KB = 1 << 20;

    public Throughput {
        Checks.range("kb", kb, 1, MAX_KB);
        Checks.figure("mb_per_s", mbPerS);
        Checks.spread("spread", spread);
    }
}

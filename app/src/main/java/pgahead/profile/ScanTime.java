package pgahead.profile;

/** How long a scan took for each block that it wanted. */
public record ScanTime(Scan scan, double usPerBlock, double spread) {
    public ScanTime {
        Checks.figure("us_per_block", usPerBlock);
        Checks.spread("spread", spread);
    }
}

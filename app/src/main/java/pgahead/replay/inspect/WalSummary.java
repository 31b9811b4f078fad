package pgahead.replay.inspect;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.List;
import java.util.Optional;
import pgahead.host.Host;
import pgahead.host.Machine;
import pgahead.result.CommandResult;
import pgahead.result.ResultFormat;
import pgahead.util.Units;
import pgahead.wal.Lsn;

/** What {@code wal inspect} prints and saves. Its fields are a promise to scripts. */
public record WalSummary(
        @JsonProperty("format") int format,
        @JsonProperty("command") String command,
        @JsonProperty("machine") Machine machine,
        @JsonProperty("warnings") List<String> warnings,
        @JsonProperty("pg_version") int pgVersion,
        @JsonProperty("timeline") long timeline,
        @JsonProperty("start_lsn") String startLsn,
        @JsonProperty("end_lsn") String endLsn,
        @JsonProperty("ending") String ending,
        @JsonProperty("bytes") long bytes,
        @JsonProperty("records") long records,
        @JsonProperty("image_bytes") long imageBytes,
        @JsonProperty("total") Blocks total,
        @JsonProperty("prefetch_helps") boolean prefetchHelps,
        @JsonProperty("verdict") String verdict,
        @JsonProperty("relations") List<Blocks> relations)
        implements CommandResult {

    /**
     * The block references to one relation, or to all.
     *
     * @param name as the server that {@code -d} names knows the relation now
     * @param blocks how many different blocks they name
     * @param blocksToRead those whose first reference must read; the others come from disk only if they are evicted
     */
    public record Blocks(
            @JsonProperty("relation") String relation,
            @JsonProperty("name") Optional<String> name,
            @JsonProperty("read") long read,
            @JsonProperty("image") long image,
            @JsonProperty("init") long init,
            @JsonProperty("blocks") long blocks,
            @JsonProperty("blocks_to_read") long blocksToRead) {
        Blocks plus(Blocks other) {
            return new Blocks(
                    relation,
                    name,
                    read + other.read,
                    image + other.image,
                    init + other.init,
                    blocks + other.blocks,
                    blocksToRead + other.blocksToRead);
        }
    }

    public static final String COMMAND = "wal inspect";

    /** A record replays in about a microsecond and a fast disk reads in a hundred, so this many make a tenth. */
    private static final int RECORDS_PER_READ_THAT_MATTERS = 1000;

    private static final int LEAST_READS_THAT_MATTER = 200;

    static WalSummary of(
            WalRange range, long firstLsn, long endLsn, long records, long imageBytes, List<Blocks> relations) {
        Blocks total = relations.stream().reduce(new Blocks("all", Optional.empty(), 0, 0, 0, 0, 0), Blocks::plus);
        boolean helps =
                total.blocksToRead() >= Math.max(LEAST_READS_THAT_MATTER, records / RECORDS_PER_READ_THAT_MATTERS);
        return new WalSummary(
                ResultFormat.CURRENT,
                COMMAND,
                Host.withoutDisk(),
                range.damage().stream().toList(),
                range.reader().version(),
                range.reader().timeline(),
                Lsn.format(firstLsn),
                Lsn.format(endLsn),
                range.ending(),
                endLsn - firstLsn,
                records,
                imageBytes,
                total,
                helps,
                verdict(total, helps),
                relations);
    }

    private static String verdict(Blocks total, boolean helps) {
        String reads = Units.format(
                "replay must read %,d of the %,d blocks that this WAL changes (%s)",
                total.blocksToRead(), total.blocks(), Units.size(total.blocksToRead() * Units.BLOCK_BYTES));
        if (helps) {
            return "Prefetching would help on a cold cache: " + reads + ". One at a time, at 1 ms each, that takes "
                    + Units.number(total.blocksToRead() / 1000.0) + " s."
                    + (total.image() > 0 ? " Some may have had an image before this range began." : "");
        }
        return "Prefetching would not help: " + reads + "."
                + (total.blocks() > total.blocksToRead()
                        ? " Images and new pages cover the others, unless they are evicted before their next change."
                        : "");
    }
}

package pgahead.tune.probe;

import java.io.IOException;
import java.util.Optional;
import pgahead.host.CpuTime;
import pgahead.host.Volume;
import pgahead.stream.BlockSource;
import pgahead.stream.engine.Policy;

/** What the direct trials need of a disk, real or simulated. */
interface Disk {
    /** The outcome of some reads; {@code throttled} if a user's cap held any of them back. */
    record Transfer(long bytes, boolean throttled) {}

    long blocks();

    /** If not, reads go through the page cache, and a block is cold only once in each call. */
    boolean isDirect();

    /** Reads from the device, within the user's caps, until the source ends. */
    Transfer read(BlockSource source, Policy policy) throws IOException;

    /** The device's reads and writes, for all processes. */
    Optional<Volume.Activity> activity();

    /** The device's reads alone. */
    Optional<Volume.Activity> readActivity();

    Optional<CpuTime> cpuTime();
}

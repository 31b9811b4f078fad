package pgahead.tune;

import java.io.IOException;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.Optional;
import java.util.OptionalDouble;
import pgahead.host.Host;
import pgahead.measure.ReadSource;
import pgahead.pagecache.CachedFile;
import pgahead.postgres.datadir.ClusterFiles;
import pgahead.postgres.datadir.DataDirectory;
import pgahead.postgres.live.LiveServer;
import pgahead.postgres.live.ReadTime;
import pgahead.tune.advice.DiskWait;
import pgahead.tune.profile.StorageProfile;
import pgahead.util.Units;

/**
 * What shows whether a running server waits for its disk. It is gathered before the disk is measured, which would disturb it.
 *
 * @param filesCachedShare of its tables and indexes in the kernel's cache, where they are in sight and could all fit
 */
record CacheEvidence(Optional<ReadTime> readTime, OptionalDouble filesCachedShare) {
    /** The same evidence, as advice and as a reader want it. */
    record Verdict(DiskWait diskWait, CacheHit cacheHit) {}

    /** What a query spends on a page beside reading it, where the version does not count its time. */
    private static final double PAGE_WORK_US = 2;

    private static final double FAST_DISK_READ_US = 100;
    private static final double ALL_CACHED_FROM = 0.95;

    /** With no read time to go by, less is enough: a database has parts that no query wants. */
    private static final double NEARLY_ALL_CACHED_FROM = 0.85;

    static CacheEvidence gather(LiveServer server) throws IOException {
        Optional<ReadTime> readTime = ReadTime.measure(server);
        Optional<Path> data =
                server.process().flatMap(process -> process.pathOutside(Path.of(server.raw("data_directory"))));
        return new CacheEvidence(
                readTime,
                data.isPresent() && readTime.filter(ReadTime::sampled).isEmpty()
                        ? cachedShare(data.get())
                        : OptionalDouble.empty());
    }

    boolean showsAllCached() {
        return filesCachedShare.orElse(0) >= ALL_CACHED_FROM;
    }

    /** Empty if nothing tells. */
    Optional<Verdict> judge(StorageProfile storage) {
        return judge(
                storage.randomReadUs(), Optional.of(new ReadSource.Disk(storage.randomReadUs(), storage.peakMbPerS())));
    }

    /** A read from the disk is taken to last as long as the mean read did, which errs towards more misses. */
    Optional<Verdict> judgeWithoutProfile() {
        return judge(
                Math.max(
                        FAST_DISK_READ_US,
                        readTime.map(time -> time.readUs() / Math.max(1, time.blocksRead()))
                                .orElse(0.0)),
                Optional.empty());
    }

    private Optional<Verdict> judge(double randomReadUs, Optional<ReadSource.Disk> disk) {
        // Counters hold the past, such as the hours after a restart, and files that are cached now outweigh that.
        if (filesCachedShare.orElse(0) >= (readTime.isPresent() ? ALL_CACHED_FROM : NEARLY_ALL_CACHED_FROM)) {
            double share = filesCachedShare.getAsDouble();
            String basis = "The server was idle, and " + Units.percent(share)
                    + " of its tables and indexes are in the kernel's cache.";
            return Optional.of(new Verdict(new DiskWait(0, basis), new CacheHit(Units.significant(share), basis)));
        }
        return readTime.map(time -> judge(time, randomReadUs, disk));
    }

    private static Verdict judge(ReadTime time, double randomReadUs, Optional<ReadSource.Disk> disk) {
        double blocks = (double) time.blocksRead() + time.blocksHit();
        double activeUs =
                Math.max(time.readUs(), time.activeUs() > 0 ? time.activeUs() : time.readUs() + blocks * PAGE_WORK_US);
        double diskUs = new ReadSource(
                        activeUs,
                        time.readUs(),
                        (double) time.blocksRead(),
                        time.blocksFromDisk().stream().asDoubleStream().findFirst(),
                        time.sampled() ? ReadTime.SAMPLING_TIME.toNanos() / 1e3 : activeUs,
                        disk)
                .diskUs();
        double share = diskUs / activeUs;
        String basis = (time.sampled()
                        ? "In a sample of " + ReadTime.SAMPLING_TIME.toSeconds() + " s, queries spent "
                        : "The server was idle. By its counters, queries have spent ")
                + Units.percent(share) + " of their time waiting for the disk"
                + (time.readUs() / activeUs - share >= 0.1
                        ? ", and " + Units.percent(time.readUs() / activeUs - share)
                                + " copying pages from the kernel's cache."
                        : ".");
        // A query that is still running has not yet reported its blocks.
        double hitShare =
                blocks == 0 ? 1 - share : 1 - Math.min((double) time.blocksRead(), diskUs / randomReadUs) / blocks;
        return new Verdict(
                new DiskWait(
                        Units.significant(share),
                        basis,
                        Optional.of(time)
                                .filter(known -> known.sampled() && known.readUs() > 0)
                                .map(known -> Units.significant(known.readAheadUs() / known.readUs()))),
                new CacheHit(Units.significant(hitShare), basis));
    }

    private static OptionalDouble cachedShare(Path dataDirectory) throws IOException {
        ClusterFiles cluster = ClusterFiles.of(DataDirectory.at(dataDirectory));
        long memoryBlocks = Host.withoutDisk().memoryBytes() / Units.BLOCK_BYTES;
        long[] all = {0};
        long[] cached = {0};
        cluster.forEach(name -> {
            // Past the size of memory the answer is known, however large the cluster. Catalogs and templates say
            // nothing.
            if (all[0] <= memoryBlocks && !name.looksLikeCatalog()) {
                CachedFile.with(cluster.pathOf(name), file -> {
                    all[0] += file.blockCount();
                    cached[0] += file.cached().map(BitSet::cardinality).orElse(0);
                });
            }
        });
        return all[0] == 0 || all[0] > memoryBlocks
                ? OptionalDouble.empty()
                : OptionalDouble.of((double) cached[0] / all[0]);
    }
}

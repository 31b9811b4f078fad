package pgahead.index.learn;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Function;
import java.util.function.LongConsumer;
import pgahead.index.btree.BtreePage;
import pgahead.index.btree.IndexLevel;
import pgahead.index.btree.Locator;
import pgahead.index.btree.PageFinder;
import pgahead.pagecache.RelationPages;
import pgahead.postgres.datadir.RelationFile;
import pgahead.stream.engine.Clock;
import pgahead.util.Allowance;
import pgahead.util.Caches;
import pgahead.util.FollowerLog;
import pgahead.util.InputFiles;
import pgahead.util.Io;
import pgahead.util.Units;

/** Reads the indexes that scans may be walking, one at a time and at a bounded rate. It is meant for a thread of its own. */
public final class Learner {
    /**
     * A scan that was not found in what is known.
     *
     * @param pid of its backend
     * @param candidates relations that may be its index
     */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    public record Question(
            long pid, RelationFile relation, long[] newestFirst, Io.Supplier<List<RelationFile>> candidates) {}

    private record Sampled(IndexSample sample, long nanos) {}

    /** An ordinary index is read at the disk's own speed, and a run of large ones at a rate that few disks notice. */
    private static final long BURST_BYTES = 256 * Units.MB;

    private static final long BYTES_PER_SECOND = 50 * Units.MB;

    /** A split moves half a leaf's entries, so that after this much growth about a tenth of the leaves are not as learned. */
    private static final double STALE_GROWTH = 0.1;

    private static final long FRESH_NANOS = Duration.ofMinutes(10).toNanos();
    private static final long LEAST_FRESH_NANOS = Duration.ofSeconds(5).toNanos();
    private static final Duration TIDY_INTERVAL = Duration.ofSeconds(10);
    private static final int MAX_QUESTIONS = 16;
    private static final int MAX_SAMPLES = 10_000;

    private final RelationPages pages;
    private final LearnedIndexes learned;
    private final Function<RelationFile, String> names;
    private final LongConsumer workingFor;
    private final FollowerLog log;
    private final Clock clock;
    private final Allowance readBytes;
    private final BlockingQueue<Question> questions = new ArrayBlockingQueue<>(MAX_QUESTIONS);
    private final Map<RelationFile, Sampled> samples = Caches.ofAtMost(MAX_SAMPLES);
    private final LongAdder bytesRead = new LongAdder();

    private OptionalLong askerPid = OptionalLong.empty();

    /** {@code workingFor} hears again and again of the backend whose question is being answered. */
    public Learner(
            RelationPages pages,
            LearnedIndexes learned,
            Function<RelationFile, String> names,
            LongConsumer workingFor,
            FollowerLog log,
            Clock clock) {
        this.workingFor = workingFor;
        this.pages = pages;
        this.learned = learned;
        this.names = names;
        this.log = log;
        this.clock = clock;
        readBytes = new Allowance((double) BYTES_PER_SECOND, (double) BURST_BYTES, clock);
    }

    /** For any thread. The question is dropped if one about that relation, or too many, are waiting. */
    public boolean ask(Question question) {
        workingFor.accept(question.pid());
        return questions.stream().noneMatch(other -> other.relation().equals(question.relation()))
                && questions.offer(question);
    }

    public long bytesRead() {
        return bytesRead.sum();
    }

    /** Learns these, and then answers questions until the thread is interrupted. */
    public void run(List<RelationFile> wanted) {
        attempt(() -> learnAhead(wanted));
        try {
            while (true) {
                Question question = questions.poll(TIDY_INTERVAL.toSeconds(), TimeUnit.SECONDS);
                attempt(() -> {
                    learned.forgetDropped(pages);
                    if (question != null) {
                        answer(question);
                    }
                });
            }
        } catch (InterruptedException stopped) {
            Thread.currentThread().interrupt();
        }
    }

    /** Tries the likely indexes, the smallest first, until one explains what was seen. */
    public void answer(Question question) throws IOException {
        askerPid = OptionalLong.of(question.pid());
        long relationBlocks = pages.extentOf(question.relation()).blocks();
        IndexSample own = sampleOf(question.relation());
        List<IndexSample> likely = new ArrayList<>(own.leavesAreScattered() ? List.of(own) : List.of());
        for (RelationFile candidate : likely.isEmpty() ? question.candidates().get() : List.<RelationFile>of()) {
            IndexSample sample = sampleOf(candidate);
            if (sample.mayList(question.newestFirst(), relationBlocks)) {
                likely.add(sample);
            }
        }
        likely.sort(
                Comparator.comparingLong(sample -> learned.get(sample.index()).isPresent() ? 0 : sample.blocks()));
        for (IndexSample sample : likely) {
            learnIfStale(sample);
            Optional<LearnedIndexes.Entry> entry = learned.get(sample.index());
            if (entry.isPresent()) {
                learned.associate(question.relation(), sample.index());
                if (explains(entry.get().leaves, question.newestFirst(), relationBlocks)) {
                    return;
                }
            }
        }
    }

    private void learnAhead(List<RelationFile> wanted) throws IOException {
        for (RelationFile relation : wanted) {
            IndexSample sample = sampleOf(relation);
            if (sample.entriesPerLeaf() > 0 || sample.leavesAreScattered()) {
                learnIfStale(sample);
            }
        }
        if (!wanted.isEmpty() && learned.count() == 0) {
            log.say(
                    "learned nothing from --relation. Only a B-tree index whose order differs from its table's needs learning, and it must fit in --memory");
        }
    }

    /** The blocks may straddle two pages, so they are tried from several points. */
    private boolean explains(PageFinder finder, long[] newestFirst, long relationBlocks) throws IOException {
        for (int from = 0; from + Locator.LEAST_BLOCKS <= newestFirst.length; from += 2) {
            if (new Locator(
                            pages,
                            BtreePage.Habits.EVERY_ENTRY,
                            Arrays.copyOfRange(newestFirst, from, newestFirst.length),
                            relationBlocks)
                    .with(finder)
                    .isPresent()) {
                return true;
            }
        }
        return false;
    }

    private void learnIfStale(IndexSample sample) throws IOException {
        RelationPages.Extent extent = pages.extentOf(sample.index());
        Optional<LearnedIndexes.Entry> old = learned.get(sample.index());
        if (old.isEmpty()) {
            learn(sample, extent, FRESH_NANOS);
            return;
        }
        long ageNanos = clock.nanos() - old.get().learnedNanos;
        boolean grown = (double) extent.blocks()
                > (1 + STALE_GROWTH) * (double) old.get().extent.blocks();
        if (!extent.equals(old.get().extent) && ageNanos > (grown ? LEAST_FRESH_NANOS : old.get().freshNanos)) {
            // Reads that no index explains, such as a nested loop's, must not have it read again and again.
            learn(
                    sample,
                    extent,
                    old.get().usedNanos == old.get().learnedNanos ? 2 * old.get().freshNanos : FRESH_NANOS);
        }
    }

    private void learn(IndexSample sample, RelationPages.Extent extent, long freshNanos) throws IOException {
        RelationFile index = sample.index();
        String name = names.apply(index);
        long expectedBytes =
                PageFinder.bytesFor(extent.blocks(), sample.entriesPerLeaf()) + 2 * PageFinder.bytesFor(1, 1);
        long roomBytes = learned.makeRoom(index, expectedBytes);
        if (roomBytes < expectedBytes) {
            log.once(
                    "index " + name + " needs about " + Units.size(Units.MB * Math.ceilDiv(expectedBytes, Units.MB))
                            + " more than is in use, for which --memory " + Units.size(learned.budgetBytes())
                            + " has no room. Until that is raised, its scans are followed only where they read its leaves from disk");
            return;
        }
        long startNanos = clock.nanos();
        List<PageFinder> finders = List.of(
                new PageFinder(new IndexLevel(index, IndexLevel.LEAVES)),
                new PageFinder(new IndexLevel(index, IndexLevel.PARENTS)));
        boolean whole = pages.scan(index, (block, bytes) -> {
            pace();
            BtreePage.of(bytes).filter(page -> page.level() < finders.size()).ifPresent(page -> {
                long[] blocks = page.blocks(false, BtreePage.Habits.EVERY_ENTRY);
                if (!BtreePage.areInFileOrder(blocks)) {
                    finders.get((int) page.level()).add(block, blocks);
                }
            });
            // The next page may make either grow.
            return finders.getFirst().bytes() + finders.getLast().bytes() + PageFinder.bytesFor(1, 1) <= roomBytes
                    && !Thread.currentThread().isInterrupted();
        });
        if (Thread.currentThread().isInterrupted()) {
            return;
        }
        LearnedIndexes.Entry entry =
                new LearnedIndexes.Entry(finders.getFirst(), finders.getLast(), extent, clock.nanos(), freshNanos);
        learned.put(index, entry);
        log.say("learned " + (whole ? "" : "as much as --memory has room for of ") + "index " + name + " ("
                + Units.size(extent.blocks() * Units.BLOCK_BYTES) + ") in "
                + Units.duration((double) (clock.nanos() - startNanos) / 1e6) + "; that takes "
                + Units.size(entry.bytes()) + " of memory");
    }

    private void pace() {
        askerPid.ifPresent(workingFor);
        bytesRead.add(Units.BLOCK_BYTES);
        readBytes.spend(Units.BLOCK_BYTES);
        if (readBytes.nanosUntil(0) > 0) {
            clock.sleepUntil(clock.nanos() + readBytes.nanosUntil((double) Units.MB));
        }
    }

    private IndexSample sampleOf(RelationFile relation) throws IOException {
        Sampled known = samples.get(relation);
        if (known == null
                || clock.nanos() - known.nanos() > FRESH_NANOS
                || (double) pages.extentOf(relation).blocks()
                        > (1 + STALE_GROWTH) * (double) known.sample().blocks()) {
            known = new Sampled(IndexSample.of(relation, pages), clock.nanos());
            samples.put(relation, known);
        }
        return known.sample();
    }

    private void attempt(Io.Action work) {
        try {
            work.run();
        } catch (IOException failure) {
            log.once(InputFiles.describe(failure));
        } finally {
            pages.closeFilesOlderThan(0);
        }
    }
}

package pgahead.index.follow;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Map;
import java.util.Set;
import pgahead.index.route.Route;
import pgahead.postgres.datadir.RelationFile;
import pgahead.util.Caches;

/** How each index's last scans went, so that a {@code LIMIT} wastes little. Scans that make other look-ups are kept apart. */
final class ScanHistory {
    private record Name(RelationFile relation, RelationFile guide, Set<RelationFile> indexesSearched) {}

    /**
     * In steps from where a scan was found. Both are 0 if no scan has come that far.
     *
     * @param likely three in four get so far
     * @param usual half get further
     */
    record Length(double likely, double usual) {}

    /** Of the scans that have one name. */
    static final class Past {
        private final Deque<Double> lengths = new ArrayDeque<>();
        private double[] ascending = {};
        private long patienceReads;

        /** Of those that came as far as this one has. */
        Length lengthBeyond(double steps) {
            int first = 0;
            while (first < ascending.length && ascending[first] < steps * (1 - BLUR_SHARE) - BLUR_STEPS) {
                first++;
            }
            int count = ascending.length - first;
            return count == 0
                    ? new Length(0, 0)
                    : new Length(ascending[first + count / 4], ascending[first + count / 2]);
        }

        /** How many reads a scan must make before it is prefetched for, since earlier ones had their pages in shared buffers. */
        long patienceReads() {
            return patienceReads;
        }

        /** The scan passed most of what was read for it without reading it. */
        void addFutile() {
            patienceReads = Math.clamp(8 * patienceReads, LEAST_PATIENCE_READS, MOST_PATIENCE_READS);
        }

        void add(double steps, boolean wasServed) {
            patienceReads = wasServed ? patienceReads / 4 : patienceReads * 15 / 16;
            lengths.add(steps);
            if (lengths.size() > SCANS_KEPT) {
                lengths.remove();
            }
            ascending =
                    lengths.stream().mapToDouble(Double::doubleValue).sorted().toArray();
        }
    }

    private static final int SCANS_KEPT = 16;

    /** Where a scan was found, and where it ended, are known only roughly. */
    private static final double BLUR_STEPS = 3;

    private static final double BLUR_SHARE = 0.05;
    private static final long LEAST_PATIENCE_READS = 128;
    private static final long MOST_PATIENCE_READS = 4096;
    private static final int MAX_NAMES = 10_000;

    private final Map<Name, Past> byName = Caches.ofAtMost(MAX_NAMES);

    Past of(Route route, Set<RelationFile> indexesSearched) {
        return byName.computeIfAbsent(new Name(route.relation(), route.guide(), indexesSearched), _ -> new Past());
    }
}

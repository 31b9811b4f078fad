package pgahead.index.hnsw;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import pgahead.index.chase.Purpose;
import pgahead.index.follow.Pursuit;
import pgahead.index.hnsw.Candidates.Neighbours;
import pgahead.index.hnsw.Candidates.Visited;
import pgahead.index.rows.Address;

/**
 * Foresees a search of an HNSW graph, without knowing what it searches for. Inserts and vacuum make the same search.
 *
 * <p>The backend takes the nearest element that it has visited, and reads the page of each unvisited neighbour, in the order of its list.
 * So when it waits for a page, it is going through a list that has that page, and whose earlier pages it has had. The rest of that list
 * comes next. Several lists may fit, so each gets a weight, and a page is named if the lists that have it weigh enough together.
 *
 * <p>An earlier page that is not in the page cache speaks against a list, but does not rule it out: it may be in shared buffers. How often
 * that happens is learned from the lists that turn out to be right.
 */
final class GraphSearch implements Pursuit {
    private record Weighed(Neighbours list, int position, int lacking, double weight) {}

    /** Below this, waiting for one more read to tell the lists apart costs less than the reads in vain. */
    private static final double LEAST_LIKELIHOOD = 0.4;

    /** Of a list that is not known, in units of one that fits without a fault. */
    private static final double UNKNOWN_LIST_WEIGHT = 0.004;

    private static final double UPPER_LAYER_WEIGHT = 0.5;
    private static final double EXPANDED_WEIGHT = 0.02;

    /** A list that also has the page of the wait before, further up, can hardly be chance. */
    private static final double CONTINUED_WEIGHT = 50;

    /** An element that has not been listed again for so many visits is half as likely, and soon belongs to an earlier search. */
    private static final double HALF_LIFE_TURNS = 1000;

    /** With a smaller share of new elements in its lists, a search is inside a cluster. */
    private static final double CLUSTER_NOVELTY = 0.5;

    private static final int PROMISING_LISTINGS = 2;
    private static final int LEAST_VOTES = 3;
    private static final int RECENT_ELEMENTS = 128;
    private static final int MOST_GUESSES = 64;
    private static final double CLUSTER_LIKELIHOOD = 0.8;

    private static final int MOST_LISTS_WEIGHED = 24;
    private static final int MOST_RESULT_ROWS = 256;

    private final Candidates candidates;
    private final Deque<Visited> expanded = new ArrayDeque<>();
    private final Map<Long, Boolean> cachedAtThisMiss = new HashMap<>();

    private long lastBlock = -1;
    private boolean lastWasListed;
    private boolean hasReadLast;
    private @Nullable Weighed decided;

    /** The pages that right lists have come to while the page cache lacked them, and those of them that were passed without a wait. */
    private double passedPages = 20;

    private double lackingPages = 1;
    private double novelty = 1;

    GraphSearch(Candidates candidates) {
        this.candidates = candidates;
    }

    @Override
    public Purpose purpose() {
        return Purpose.VECTOR_SEARCH;
    }

    @Override
    public List<Guess> missed(long block) throws IOException {
        readLastPage();
        cachedAtThisMiss.clear();
        List<Weighed> fitting = weigh(block);
        double total = UNKNOWN_LIST_WEIGHT;
        for (Weighed each : fitting) {
            total += each.weight();
        }
        Map<Long, Double> likelihoods = new LinkedHashMap<>();
        for (Weighed each : fitting) {
            long[] addresses = each.list().addresses;
            for (int position = each.position() + 1; position < addresses.length; position++) {
                likelihoods.merge(Address.blockOf(addresses[position]), each.weight() / total, Double::sum);
            }
        }
        List<Guess> guesses = new ArrayList<>();
        for (Map.Entry<Long, Double> page : likelihoods.entrySet()) {
            if (page.getValue() >= LEAST_LIKELIHOOD && page.getKey() != block) {
                guesses.add(new Guess(page.getKey(), Math.min(1, page.getValue())));
            }
        }
        boolean isDecided = !fitting.isEmpty() && fitting.getFirst().weight() >= LEAST_LIKELIHOOD * total;

        // The backend is waiting, so all else is left until these have been asked for.
        decided = isDecided ? fitting.getFirst() : null;
        lastWasListed = isDecided || candidates.awaitsListIn(block);
        lastBlock = block;
        hasReadLast = false;
        return guesses;
    }

    @Override
    public void awaited(long block) throws IOException {
        readLastPage();
    }

    @Override
    public List<Guess> arrived(long block) throws IOException {
        boolean hasExpanded = expandDecided();
        candidates.arrived(block);
        return hasExpanded && novelty < CLUSTER_NOVELTY ? restOfCluster() : List.of();
    }

    /** The result is among the elements that were expanded. The nearest are those that the most others have listed. */
    @Override
    public long[] likelyRows() {
        long[] rows = expanded.stream()
                .sorted(Comparator.comparingInt(visited -> -visited.listings))
                .mapToLong(visited -> visited.row)
                .filter(row -> row >= 0)
                .toArray();
        expanded.clear();
        return rows;
    }

    /** The backend has gone on, so the page that it waited for has come. */
    private void readLastPage() throws IOException {
        expandDecided();
        if (lastBlock < 0 || hasReadLast) {
            return;
        }
        hasReadLast = true;
        for (Visited visited : candidates.arrived(lastBlock)) {
            // Only an element that is being expanded has its list read from another page.
            visited.listings += Address.blockOf(visited.address) == lastBlock ? 0 : (int) CONTINUED_WEIGHT;
        }
        for (Visited visited : lastWasListed ? List.<Visited>of() : candidates.visitAllIn(lastBlock)) {
            candidates.visitCachedNeighboursOf(visited);
        }
    }

    /** The heaviest first. */
    private List<Weighed> weigh(long block) throws IOException {

        List<Weighed> fitting = new ArrayList<>();
        double lackingShare = lackingPages / passedPages;
        for (Neighbours list : candidates.listing(block, MOST_LISTS_WEIGHED)) {
            int position = list.positionOf(block);
            int before = list.positionOf(lastBlock);
            boolean continues = lastBlock >= 0 && before >= 0 && before < position;
            double weight = (list.isLowest ? 1 : UPPER_LAYER_WEIGHT)
                    * (continues ? CONTINUED_WEIGHT : list.wasExpanded ? EXPANDED_WEIGHT : 1)
                    * Math.max(1, list.owner.listings)
                    * Math.pow(0.5, (double) (candidates.turn() - list.owner.lastTurn) / HALF_LIFE_TURNS);
            int lacking = 0;
            for (int earlier = 0; earlier < position && weight > UNKNOWN_LIST_WEIGHT / 100; earlier++) {
                long address = list.addresses[earlier];
                if (!candidates.wasVisited(address)
                        && Address.blockOf(address) != lastBlock
                        && !isCached(Address.blockOf(address))) {
                    lacking++;
                    weight *= lackingShare;
                }
            }
            fitting.add(new Weighed(list, position, lacking, weight));
        }
        fitting.sort(Comparator.comparingDouble(each -> -each.weight()));
        return fitting;
    }

    /** Returns whether there was a list to expand. */
    private boolean expandDecided() throws IOException {
        Weighed chosen = decided;
        decided = null;
        if (chosen == null || chosen.list().wasExpanded) {
            return false;
        }
        cachedAtThisMiss.clear();
        Neighbours list = chosen.list();
        list.wasExpanded = true;
        passedPages = 0.98 * passedPages + 1 + chosen.lacking();
        lackingPages = Math.max(0.98 * lackingPages + chosen.lacking(), 0.02 * passedPages);
        int unlisted = 0;
        for (long address : list.addresses) {
            boolean isNew = !candidates.wasVisited(address);
            unlisted += candidates.visit(address, isNew && isCached(Address.blockOf(address))).listings++ == 0 ? 1 : 0;
        }
        novelty = (novelty + (double) unlisted / list.addresses.length) / 2;
        if (list.isLowest) {
            expanded.add(list.owner);
            if (expanded.size() > MOST_RESULT_ROWS) {
                expanded.remove();
            }
        }
        return true;
    }

    /** Inside a cluster each list has only a page or two that are new, and what several of the best candidates list will be read too. */
    private List<Guess> restOfCluster() throws IOException {
        List<Guess> guesses = new ArrayList<>();
        Map<Long, Integer> votes = new HashMap<>();
        for (Neighbours list : candidates.promising(PROMISING_LISTINGS, RECENT_ELEMENTS)) {
            for (long address : list.addresses) {
                if (!candidates.wasVisited(address)) {
                    votes.merge(address, 1, Integer::sum);
                }
            }
        }
        for (Map.Entry<Long, Integer> vote : votes.entrySet()) {
            long page = Address.blockOf(vote.getKey());
            if (vote.getValue() >= LEAST_VOTES && guesses.size() < MOST_GUESSES) {
                candidates.visit(vote.getKey(), isCached(page));
                if (!isCached(page)) {
                    guesses.add(new Guess(page, CLUSTER_LIKELIHOOD));
                }
            }
        }
        return guesses;
    }

    private boolean isCached(long block) throws IOException {
        Boolean cached = cachedAtThisMiss.get(block);
        if (cached == null) {
            cached = candidates.isCached(block);
            cachedAtThisMiss.put(block, cached);
        }
        return cached;
    }
}

package pgahead.index.follow;

import io.soabase.recordbuilder.core.RecordBuilder;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import pgahead.index.backends.Sight;
import pgahead.index.chase.Purpose;
import pgahead.util.Units;

/**
 * How {@code index follow} is doing. The counts are since it started, and those of blocks used and unused are of scans that have ended.
 *
 * @param pauses for a saturated disk
 * @param savedByPurpose in seconds: a read's time for each block that was used, less what backends still waited for those
 * @param waitedByReason in seconds, for single pages
 */
@RecordBuilder
public record IndexStatus(
        Sight sight,
        int activeScans,
        long scans,
        long prefetched,
        long used,
        long unused,
        long requests,
        long failed,
        long pauses,
        Map<Purpose, Double> savedByPurpose,
        Map<Wait, Double> waitedByReason) {
    static final IndexStatus NONE = IndexStatusBuilder.builder()
            .sight(Sight.WAITING)
            .savedByPurpose(Totals.zeros(Purpose.class))
            .waitedByReason(Totals.zeros(Wait.class))
            .build();

    /** A smaller part of the wait is not worth naming. */
    private static final double LEAST_SHARE = 0.005;

    public double savedSeconds() {
        return sum(savedByPurpose);
    }

    public String inAll() {
        return since(NONE);
    }

    /** What has happened since an earlier status. */
    String since(IndexStatus earlier) {
        Map<String, Double> saved = growth(savedByPurpose, earlier.savedByPurpose, IndexStatus::wordsFor);
        Map<String, Double> waited = growth(waitedByReason, earlier.waitedByReason, IndexStatus::wordsFor);
        double all = sum(saved) + sum(waited);
        List<String> sentences = new ArrayList<>();
        if (sum(saved) > 0) {
            sentences.add("removed about " + Units.percent(sum(saved) / all) + " of the wait for single pages ("
                    + Units.duration(1e3 * sum(saved)) + " of " + Units.duration(1e3 * all) + ")"
                    + (shares(saved, all).isEmpty() ? "" : ": " + shares(saved, all)));
            if (!shares(waited, all).isEmpty()) {
                sentences.add("Still waited for: " + shares(waited, all));
            }
        } else if (prefetched == earlier.prefetched && scans == earlier.scans) {
            sentences.add("nothing needed prefetching, or could be foreseen");
        }
        if (prefetched > earlier.prefetched || scans > earlier.scans) {
            sentences.add((sentences.isEmpty() ? "read" : "Read")
                    + Units.format(" %,d pages ahead", prefetched - earlier.prefetched)
                    + use(earlier));
        }
        if (pauses > earlier.pauses) {
            sentences.add("Prefetching paused while the disk was saturated");
        }
        if (failed > earlier.failed) {
            sentences.add(Units.format("%,d reads failed", failed - earlier.failed));
        }
        return String.join(". ", sentences);
    }

    private String use(IndexStatus earlier) {
        long ended = scans - earlier.scans;
        long newlyUsed = used - earlier.used;
        return ended == 0
                ? ", for scans that are still running"
                : Units.format(
                        "; %,d %s ended, having used %s of %s",
                        ended,
                        ended == 1 ? "scan" : "scans",
                        Units.percent((double) newlyUsed / (double) (newlyUsed + unused - earlier.unused)),
                        ended == 1 ? "its own" : "theirs");
    }

    private static String wordsFor(Purpose purpose) {
        return switch (purpose) {
            case SCAN -> "scans";
            case JOIN -> "joins";
            case TOAST -> "TOAST";
            case INDEX_UPKEEP -> "index upkeep";
            case VECTOR_SEARCH -> "vector searches";
        };
    }

    private static String wordsFor(Wait reason) {
        return switch (reason) {
            case DISK -> "the disk to keep up";
            case RECOGNITION -> "pages that show what comes next";
            case TABLE -> "unforeseen rows";
            case INDEX -> "unforeseen index pages";
            case TOAST -> "unforeseen TOAST";
            case UNSEEN -> "reads that were not watched";
        };
    }

    private static <K> Map<String, Double> growth(
            Map<K, Double> now, Map<K, Double> earlier, Function<K, String> words) {
        Map<String, Double> growth = new TreeMap<>();
        now.forEach((key, seconds) -> growth.put(words.apply(key), seconds - earlier.getOrDefault(key, 0.0)));
        return growth;
    }

    private static String shares(Map<String, Double> seconds, double all) {
        return seconds.entrySet().stream()
                .filter(part -> part.getValue() >= LEAST_SHARE * all)
                .sorted(Map.Entry.<String, Double>comparingByValue().reversed())
                .map(part -> part.getKey() + " " + Units.percent(part.getValue() / all))
                .collect(Collectors.joining(", "));
    }

    private static double sum(Map<?, Double> seconds) {
        return seconds.values().stream().mapToDouble(Double::doubleValue).sum();
    }
}

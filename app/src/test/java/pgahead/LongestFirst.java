package pgahead;

import java.util.Comparator;
import java.util.List;
import org.junit.jupiter.api.ClassOrderer;
import org.junit.jupiter.api.ClassOrdererContext;

/** Starts the longest classes first, so that none of them is left to run alone at the end. */
public final class LongestFirst implements ClassOrderer {
    private static final List<String> LONGEST = List.of(
            "ProveIT",
            "WalIT",
            "TuneServerIT",
            "WatchIT",
            "ReportIT",
            "TuneIT",
            "ApplyIT",
            "WalArchivesIT",
            "FaultsIT");

    @Override
    public void orderClasses(ClassOrdererContext context) {
        context.getClassDescriptors().sort(Comparator.comparingInt(descriptor -> {
            int place = LONGEST.indexOf(descriptor.getTestClass().getSimpleName());
            return place < 0 ? LONGEST.size() : place;
        }));
    }
}

package pgahead.index.chase;

import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import pgahead.index.catalog.Table;
import pgahead.postgres.datadir.RelationFile;
import pgahead.util.Caches;

/** The links that earlier scans had, which a later one takes up at its first match. It holds no values. For one thread. */
public final class KnownLinks {
    record Known(int mostMatches, Set<Integer> testedColumns) {}

    private static final int MAX_LINKS = 10_000;

    private final Map<KeyGuess.Name, Known> byName = Caches.ofAtMost(MAX_LINKS);
    private final Map<RelationFile, Set<RelationFile>> outerTablesByInner = Caches.ofAtMost(MAX_LINKS);

    Optional<Known> get(KeyGuess guess) {
        return Optional.ofNullable(byName.get(guess.name()));
    }

    /** Those whose rows have been looked up in this one. */
    Set<RelationFile> outerTablesOf(Table inner) {
        return outerTablesByInner.getOrDefault(inner.file(), Set.of());
    }

    void put(Link link) {
        Set<Integer> tested = link.filter.testedColumns();
        byName.merge(
                link.keys.name(),
                new Known(link.mostMatches, tested),
                (old, _) -> new Known(
                        link.mostMatches == 0 ? old.mostMatches() : link.mostMatches,
                        tested.isEmpty() ? old.testedColumns() : tested));
        outerTablesByInner
                .computeIfAbsent(link.keys.table.file(), _ -> new HashSet<>())
                .add(link.keys.from.table.file());
    }
}

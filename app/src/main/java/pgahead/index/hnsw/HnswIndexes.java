package pgahead.index.hnsw;

import java.io.IOException;
import java.util.Arrays;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import pgahead.index.follow.Pursuit;
import pgahead.pagecache.RelationPages;
import pgahead.postgres.datadir.RelationFile;
import pgahead.util.Caches;
import pgahead.util.Units;

/** Knows pgvector's HNSW indexes by their first page. For one thread. */
public final class HnswIndexes implements Pursuit.Kind {
    private static final long KNOWN_VERSION = 1;
    private static final int LEAST_M = 2;
    private static final int MOST_M = 100;
    private static final int MAX_RELATIONS = 10_000;

    private final Consumer<String> notes;
    private final Function<RelationFile, String> names;

    /** A rebuilt index has another file, so what a file is never changes. 0 for any other kind. */
    private final Map<RelationFile, Integer> mByRelation = Caches.ofAtMost(MAX_RELATIONS);

    public HnswIndexes(Consumer<String> notes, Function<RelationFile, String> names) {
        this.notes = notes;
        this.names = names;
    }

    @Override
    public Optional<Pursuit> pursue(RelationFile relation, RelationPages pages) throws IOException {
        Integer m = mByRelation.get(relation);
        if (m == null) {
            byte[] bytes = new byte[Units.BLOCK_BYTES];
            // A new index's first page may still be only in shared buffers.
            if (!pages.read(relation, 0, bytes) || Arrays.equals(bytes, new byte[Units.BLOCK_BYTES])) {
                return Optional.empty();
            }
            Optional<HnswPage.Meta> meta = new HnswPage(bytes).meta();
            m = meta.filter(found -> found.version() == KNOWN_VERSION && found.m() >= LEAST_M && found.m() <= MOST_M)
                    .map(HnswPage.Meta::m)
                    .orElse(0);
            mByRelation.put(relation, m);
            if (meta.isPresent() && m == 0) {
                notes.accept("HNSW index " + names.apply(relation)
                        + " is in a format that this pgahead does not know (version "
                        + meta.get().version() + "), and is left alone");
            }
        }
        return m == 0 ? Optional.empty() : Optional.of(new GraphSearch(new Candidates(relation, pages, m)));
    }
}

package pgahead.agent;

import java.io.IOException;
import java.time.Instant;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import pgahead.util.Progress;
import pgahead.warm.Loading;
import pgahead.warm.Saving;

/** A server's cache, as {@link CacheKeeper} sees it. For one thread. */
interface Cache {
    /** A run of the server, which differs from the one before. It is {@code ready} once it takes queries. */
    record Run(Instant began, boolean ready) {}

    /** Empty while the server is down. */
    Optional<Run> run() throws IOException;

    Saving.Result save(Saving.ToFile file) throws IOException;

    Loading.Result load(Loading.Request request, Progress progress, BooleanSupplier stopped) throws IOException;

    /** Whether it could hold {@code wantedBlocks}, where it now holds {@code blocks}. */
    boolean couldHold(long wantedBlocks, long blocks) throws IOException;
}

package pgahead.util;

import com.google.common.cache.CacheBuilder;
import java.util.Map;

/** Bounds what a command that runs for months remembers. */
public final class Caches {
    private Caches() {}

    /** Forgets the least recently used. For any thread. */
    public static <K, V> Map<K, V> ofAtMost(int entries) {
        return CacheBuilder.newBuilder()
                .concurrencyLevel(1)
                .maximumSize(entries)
                .<K, V>build()
                .asMap();
    }
}

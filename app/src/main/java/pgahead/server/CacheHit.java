package pgahead.server;

/** The share of page requests that memory serves, the kernel's cache included, and a sentence on how that is known. */
public record CacheHit(double share, String basis) {}

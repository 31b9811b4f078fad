package pgahead.stream.engine;

/**
 * What a stream is assembled from. The method and the policy are its own; the rest it shares with its reader.
 *
 * @param onClose runs once the stream no longer uses its method, its file or any buffer
 */
public record StreamParts(
        IoMethod method, Policy policy, BufferPool pool, RateLimiter limiter, Clock clock, Runnable onClose) {}

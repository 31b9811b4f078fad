package pgahead.experiment.sweep;

import pgahead.stream.ReadMethod;

/**
 * One way of reading. A number that does not apply to it is 0.
 *
 * @param depth for PostgreSQL's rules, {@code effective_io_concurrency}
 */
public record Setup(
        ReadMethod method,
        PolicyKind policy,
        Variant variant,
        int depth,
        int combine,
        int gap,
        int workers,
        int batch) {

    /** What every time is compared with: one block at a time, with only the kernel reading ahead. */
    public static final Setup NO_PREFETCH = fixed(ReadMethod.PREAD, 0, 1, 0, 0);

    public static Setup fixed(ReadMethod method, int depth, int combine, int gap, int workers) {
        return new Setup(method, PolicyKind.FIXED, Variant.PLAIN, depth, combine, gap, workers, 0);
    }
}

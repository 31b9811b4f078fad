import org.jspecify.annotations.NullMarked;

/** A read stream: give it block numbers, get the blocks back in that order. Start at {@link pgahead.stream.BlockReader}. */
@NullMarked
@SuppressWarnings("module") // The modules named below are compiled after this one.
module pgahead.stream {
    requires static org.jspecify;
    requires pgahead.linux;

    exports pgahead.stream;
    exports pgahead.stream.engine to
            pgahead.app,
            pgahead.benchmarks;
    exports pgahead.stream.method to
            pgahead.app,
            pgahead.benchmarks;
    exports pgahead.stream.policy to
            pgahead.app,
            pgahead.benchmarks;
    exports pgahead.stream.reader to
            pgahead.app,
            pgahead.benchmarks;
}

import org.jspecify.annotations.NullMarked;

/** Every native call that pgahead makes. Internal: exported to pgahead's own modules only. */
@NullMarked
@SuppressWarnings("module") // The modules named below are compiled after this one.
module pgahead.linux {
    requires static org.jspecify;

    exports pgahead.linux to
            pgahead.stream,
            pgahead.app,
            pgahead.benchmarks;
}

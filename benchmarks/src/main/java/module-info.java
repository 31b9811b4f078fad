import org.jspecify.annotations.NullMarked;

/** Side-by-side runs of pgahead and its peers; see docs/benchmarks.md. */
@NullMarked
module pgahead.benchmarks {
    requires static org.jspecify;
    requires com.google.common;
    requires info.picocli;
    requires jdk.management;
    requires org.apache.lucene.core;
    requires pgahead.app;
    requires pgahead.linux;
    requires pgahead.stream;
    requires pgahead.wal;
    requires tools.jackson.databind;

    opens pgahead.benchmarks to
            info.picocli;
}

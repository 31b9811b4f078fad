import org.jspecify.annotations.NullMarked;

/** The pgahead command. Its interface is the command line and the JSON that it prints; no class here is public API. */
@NullMarked
@SuppressWarnings("module") // The benchmarks are compiled after this module.
open module pgahead.app {
    requires static io.soabase.recordbuilder.core;
    requires static java.compiler;
    requires static org.jspecify;
    requires HdrHistogram;
    requires com.carrotsearch.hppc;
    requires com.github.luben.zstd_jni;
    requires com.google.common;
    requires org.lz4.java;
    requires com.j2html;
    requires com.kohlschutter.junixsocket.nativecommon;
    requires info.picocli;
    requires java.sql;
    requires org.apache.commons.io;
    requires org.apache.commons.statistics.distribution;
    requires org.bouncycastle.pkix;
    requires org.bouncycastle.provider;
    requires org.newsclub.net.unix;
    requires org.postgresql.jdbc;
    requires org.xerial.sqlitejdbc;
    requires tpch;
    requires org.apache.commons.statistics.descriptive;
    requires pgahead.linux;
    requires pgahead.stream;
    requires pgahead.wal;
    requires io.prometheus.metrics.core;
    requires io.prometheus.metrics.model;
    requires io.prometheus.metrics.exporter.httpserver;
    requires jdk.httpserver;
    requires tools.jackson.databind;

    exports pgahead.experiment.sweep to
            pgahead.benchmarks;
    exports pgahead.host to
            pgahead.benchmarks;
    exports pgahead.measure to
            pgahead.benchmarks;
    exports pgahead.postgres.client to
            pgahead.benchmarks,
            org.postgresql.jdbc;
    exports pgahead.postgres.scratch to
            pgahead.benchmarks;
    exports pgahead.postgres.settings to
            pgahead.benchmarks;
    exports pgahead.postgres.testbed to
            pgahead.benchmarks;
    exports pgahead.postgres.workload to
            pgahead.benchmarks;
    exports pgahead.prove.result to
            pgahead.benchmarks;
    exports pgahead.result to
            pgahead.benchmarks;
    exports pgahead.tune.advice to
            pgahead.benchmarks;
    exports pgahead.tune.profile to
            pgahead.benchmarks;
    exports pgahead.util to
            pgahead.benchmarks;
    exports pgahead.watch to
            pgahead.benchmarks;
}

import org.jspecify.annotations.NullMarked;

/** The pgahead command. Its interface is the command line and the JSON that it prints; no class here is public API. */
@NullMarked
@SuppressWarnings("module") // The benchmarks are compiled after this module.
module pgahead.app {
    requires static org.jspecify;
    requires HdrHistogram;
    requires com.j2html;
    requires com.kohlschutter.junixsocket.nativecommon;
    requires info.picocli;
    requires java.sql;
    requires org.apache.commons.statistics.distribution;
    requires org.newsclub.net.unix;
    requires org.postgresql.jdbc;
    requires tpch;
    requires me.tongfei.progressbar;
    requires org.apache.commons.statistics.descriptive;
    requires pgahead.linux;
    requires pgahead.stream;
    requires pgahead.wal;
    requires io.prometheus.metrics.core;
    requires io.prometheus.metrics.model;
    requires io.prometheus.metrics.exporter.httpserver;
    requires jdk.httpserver;
    requires tools.jackson.databind;

    exports pgahead.common to
            pgahead.benchmarks;
    exports pgahead.scratch to
            pgahead.benchmarks;
    exports pgahead.sql to
            pgahead.benchmarks;
    exports pgahead.cache to
            pgahead.benchmarks;
    exports pgahead.config to
            pgahead.benchmarks;
    exports pgahead.host to
            pgahead.benchmarks;
    exports pgahead.tune.profile to
            pgahead.benchmarks;
    exports pgahead.sweep to
            pgahead.benchmarks;
    exports pgahead.tune.advice to
            pgahead.benchmarks;
    exports pgahead.postgres to
            pgahead.benchmarks;
    exports pgahead.postgres.settings to
            pgahead.benchmarks;
    exports pgahead.prove to
            pgahead.benchmarks;
    exports pgahead.testbed to
            pgahead.benchmarks;
    exports pgahead.workload to
            pgahead.benchmarks;

    opens pgahead.standby to
            tools.jackson.databind;
    opens pgahead.warm to
            tools.jackson.databind;
    opens pgahead.html to
            tools.jackson.databind;
    opens pgahead.prove to
            tools.jackson.databind;
    opens pgahead.testbed to
            tools.jackson.databind;
    opens pgahead.workload to
            tools.jackson.databind;
    opens pgahead.apply to
            tools.jackson.databind;
    opens pgahead.server to
            tools.jackson.databind;
    opens pgahead.ipc to
            tools.jackson.databind;
    opens pgahead.sweep to
            tools.jackson.databind;
    opens pgahead.tune.advice to
            tools.jackson.databind;
    opens pgahead.cli to
            info.picocli;
    opens pgahead.tune.profile to
            tools.jackson.databind;
    opens pgahead.tune to
            tools.jackson.databind;
    opens pgahead.postgres.settings to
            tools.jackson.databind;
    opens pgahead.result to
            tools.jackson.databind;
}

package pgahead.util;

import io.prometheus.metrics.core.metrics.CounterWithCallback;
import io.prometheus.metrics.core.metrics.GaugeWithCallback;
import io.prometheus.metrics.model.registry.PrometheusRegistry;
import java.util.EnumSet;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;

/** Metrics that are read from a follower's latest status whenever Prometheus asks. */
public final class StatusMetrics<S> {
    private final PrometheusRegistry registry;
    private final String prefix;
    private final Supplier<S> status;

    public StatusMetrics(PrometheusRegistry registry, String prefix, Supplier<S> status) {
        this.registry = registry;
        this.prefix = prefix;
        this.status = status;
    }

    public StatusMetrics<S> gauge(String name, String help, ToDoubleFunction<S> value) {
        GaugeWithCallback.builder()
                .name(prefix + name)
                .help(help)
                .callback(sink -> sink.call(value.applyAsDouble(status.get())))
                .register(registry);
        return this;
    }

    public StatusMetrics<S> counter(String name, String help, ToDoubleFunction<S> value) {
        CounterWithCallback.builder()
                .name(prefix + name)
                .help(help)
                .callback(sink -> sink.call(value.applyAsDouble(status.get())))
                .register(registry);
        return this;
    }

    public StatusMetrics<S> gauges(
            String name, String help, String label, Function<S, Map<String, ? extends Number>> values) {
        GaugeWithCallback.builder()
                .name(prefix + name)
                .help(help)
                .labelNames(label)
                .callback(
                        sink -> values.apply(status.get()).forEach((key, value) -> sink.call(value.doubleValue(), key)))
                .register(registry);
        return this;
    }

    public StatusMetrics<S> counters(
            String name, String help, String label, Function<S, Map<String, ? extends Number>> values) {
        CounterWithCallback.builder()
                .name(prefix + name)
                .help(help)
                .labelNames(label)
                .callback(
                        sink -> values.apply(status.get()).forEach((key, value) -> sink.call(value.doubleValue(), key)))
                .register(registry);
        return this;
    }

    /** While one of the service's threads is dead, the state is {@code restarting}, whatever its last status says. */
    public <E extends Enum<E>> StatusMetrics<S> state(Class<E> states, Function<S, E> current, Service service) {
        GaugeWithCallback.builder()
                .name(prefix + "state")
                .help("1 for what the follower is doing")
                .labelNames("state")
                .callback(sink -> {
                    boolean restarting = service.isRestarting();
                    E now = current.apply(status.get());
                    for (E state : EnumSet.allOf(states)) {
                        sink.call(
                                state == now && !restarting ? 1 : 0,
                                state.name().toLowerCase(Locale.ROOT));
                    }
                    sink.call(restarting ? 1 : 0, "restarting");
                })
                .register(registry);
        return counter(
                "thread_restarts_total", "Threads that died and were started again", _ -> (double) service.deaths());
    }
}

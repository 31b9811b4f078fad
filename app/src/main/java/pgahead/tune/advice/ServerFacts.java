package pgahead.tune.advice;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.TreeMap;
import java.util.stream.Stream;
import pgahead.postgres.settings.Advice;
import pgahead.postgres.settings.ContextSetting;
import pgahead.postgres.settings.Feature;
import pgahead.postgres.settings.InForce;
import pgahead.postgres.settings.Setting;
import pgahead.postgres.settings.SettingValues;

/**
 * What advice knows of the server. Results hold it, so that advising again gives the same.
 *
 * @param versionAssumed why this version, if neither the user nor a server gave it
 * @param givenCacheHit by the user; it overrides {@code diskWait}
 * @param dataSize empty if no server was seen, or it would not tell
 * @param settings by name; any other is at its version's default
 * @param fixed for each setting that cannot be advised on this server, why not
 * @param ioUringProved whether the server is known to start with io_uring
 * @param replay of a running standby that can read ahead
 * @param caveats what was noticed while these facts were gathered
 */
@RecordBuilder
@RecordBuilder.Options(addSingleItemCollectionBuilders = true, useImmutableCollections = true)
public record ServerFacts(
        @JsonProperty("version") int version,
        @JsonProperty("version_assumed") Optional<String> versionAssumed,
        @JsonProperty("origin") Origin origin,
        @JsonProperty("given_cache_hit") Optional<Double> givenCacheHit,
        @JsonProperty("disk_wait") Optional<DiskWait> diskWait,
        @JsonProperty("data_size") Optional<DataSize> dataSize,
        @JsonProperty("settings") Map<String, InForce> settings,
        @JsonProperty("fixed") Map<String, String> fixed,
        @JsonProperty("tablespaces") List<Tablespace> tablespaces,
        @JsonProperty("io_uring_proved") boolean ioUringProved,
        @JsonProperty("standby") boolean standby,
        @JsonProperty("replay") Optional<ReplayActivity> replay,
        @JsonProperty("caveats") List<String> caveats) {
    /** Where the current values come from. */
    public enum Origin {
        DEFAULTS,
        FILES,
        SERVER;

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    /** The options are by name. A tablespace that is neither on the data directory's disk nor on another that was measured gets no advice. */
    public record Tablespace(
            @JsonProperty("name") String name,
            @JsonProperty("options") Map<String, String> options,
            @JsonProperty("on_data_disk") boolean onDataDisk) {
        public Tablespace {
            options = Collections.unmodifiableMap(new TreeMap<>(options));
            options.forEach(ServerFacts::checked);
        }
    }

    /** With asynchronous I/O, a process has no more reads in flight than this, whatever the concurrency. */
    public static final int MAX_READS_PER_PROCESS = 64;

    public ServerFacts {
        if (givenCacheHit.filter(share -> !(share >= 0 && share <= 1)).isPresent()) {
            throw new IllegalArgumentException("given_cache_hit must be from 0 to 1");
        }
        Map<String, InForce> canonical = new TreeMap<>();
        settings.forEach((name, now) -> canonical.put(name, new InForce(checked(name, now.value()), now.source())));
        settings = Collections.unmodifiableMap(canonical);
        fixed = Collections.unmodifiableMap(new TreeMap<>(fixed));
        fixed.values().forEach(Objects::requireNonNull);
        tablespaces = List.copyOf(tablespaces);
        caveats = List.copyOf(caveats);
    }

    /** Of a server that has the version's defaults, until more is known. */
    public static ServerFactsBuilder of(int version) {
        return ServerFactsBuilder.builder().version(version).origin(Origin.DEFAULTS);
    }

    public ServerFactsBuilder toBuilder() {
        return ServerFactsBuilder.builder(this);
    }

    public ServerFacts withCacheState(Optional<Double> givenHit, Optional<DiskWait> measuredWait) {
        return toBuilder().givenCacheHit(givenHit).diskWait(measuredWait).build();
    }

    public String current(Setting setting) {
        return now(setting).value();
    }

    public double number(ContextSetting setting) {
        InForce now = settings.get(setting.settingName());
        return now == null ? setting.builtIn() : setting.parse(now.value()).orElseThrow();
    }

    /** For advice that no rule gave. */
    public Advice advise(Setting setting, Object value, String reason) {
        return advice(setting, new Outcome.Keep(reason)).withValue(value.toString());
    }

    /** How many buffers one process may pin, which bounds how far it reads ahead. Empty if no server was seen. */
    public OptionalInt pinLimitBlocks() {
        return origin == Origin.DEFAULTS || !Feature.READ_STREAM.isIn(version)
                ? OptionalInt.empty()
                : OptionalInt.of((int) Math.max(1, number(ContextSetting.SHARED_BUFFERS) / processSlots()));
    }

    /** With asynchronous I/O, by one process. */
    int maxReadsInFlight() {
        return Math.min(MAX_READS_PER_PROCESS, pinLimitBlocks().orElse(MAX_READS_PER_PROCESS));
    }

    double processSlots() {
        return ContextSetting.processSlots(version, this::number);
    }

    InForce now(Setting setting) {
        return settings.getOrDefault(setting.settingName(), new InForce(setting.defaultIn(version), InForce.DEFAULT));
    }

    Advice advice(Setting setting, Outcome outcome) {
        return outcome.toAdvice(setting.settingName(), now(setting), Advice.Scope.SERVER, Optional.empty());
    }

    /** Facts may come from a file, and their values go into snippets. */
    private static String checked(String name, String value) {
        Optional<Setting> advised = Setting.named(name);
        return (advised.isPresent()
                        ? SettingValues.canonical(advised.get(), value)
                        : Optional.of(value)
                                .filter(_ -> Stream.of(ContextSetting.values())
                                        .noneMatch(known -> known.settingName().equals(name)
                                                && known.parse(value).isEmpty())))
                .orElseThrow(() -> new IllegalArgumentException("'" + value + "' is not a value for " + name));
    }
}

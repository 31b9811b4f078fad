package pgahead.tune.advice;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import pgahead.host.Machine;
import pgahead.postgres.readahead.Rules;
import pgahead.postgres.readahead.ScanSettings;
import pgahead.postgres.settings.Advice;
import pgahead.postgres.settings.InForce;
import pgahead.postgres.settings.Setting;
import pgahead.tune.profile.StorageProfile;
import pgahead.tune.profile.TablespaceDisk;
import pgahead.util.Checks;

/** Turns measurements into settings, with one rule for each. A pure function: the same profile and facts always give the same advice. */
public final class Advisor {
    /**
     * All that follows from the evidence.
     *
     * @param pageCosts what would be advised for mostly cached and for mostly uncached data, if the cache's state is unknown
     * @param notes what the user should know about the advice, beyond each setting's reason
     */
    public record Result(List<Advice> advice, List<PageCost> pageCosts, List<String> notes) {}

    public record PageCost(
            @JsonProperty("cache_hit") double cacheHit,
            @JsonProperty("value") String value) {
        public PageCost {
            Checks.share("cache_hit", cacheHit);
        }
    }

    /** Each rule comes after those whose values it depends on. */
    static final List<Setting> ORDER = List.of(
            Setting.IO_METHOD,
            Setting.IO_WORKERS,
            Setting.IO_MIN_WORKERS,
            Setting.IO_MAX_WORKERS,
            Setting.EFFECTIVE_IO_CONCURRENCY,
            Setting.RECOVERY_PREFETCH,
            Setting.MAINTENANCE_IO_CONCURRENCY,
            Setting.IO_COMBINE_LIMIT,
            Setting.IO_MAX_COMBINE_LIMIT,
            Setting.RANDOM_PAGE_COST,
            Setting.EFFECTIVE_CACHE_SIZE,
            Setting.WAL_DECODE_BUFFER_SIZE,
            Setting.RECOVERY_INIT_SYNC_METHOD);

    private Advisor() {}

    public static Result advise(
            StorageProfile storage, Machine machine, List<TablespaceDisk> otherDisks, ServerFacts server) {
        return advise(storage, machine, otherDisks, server, true);
    }

    /** What is worth timing. A proof assumes nothing, so it may try another value than one that was chosen. */
    public static List<Advice> candidates(
            StorageProfile storage, Machine machine, List<TablespaceDisk> otherDisks, ServerFacts server) {
        return advise(storage, machine, otherDisks, server, false).advice();
    }

    private static Result advise(
            StorageProfile storage,
            Machine machine,
            List<TablespaceDisk> otherDisks,
            ServerFacts server,
            boolean respectChosen) {
        if (!storage.trusted()) {
            return new Result(List.of(), List.of(), List.of());
        }
        List<TablespaceDisk> trusted =
                otherDisks.stream().filter(disk -> disk.storage().trusted()).toList();
        ChosenValues chosen = new ChosenValues(server);
        Map<Setting, Advice> bySetting = new EnumMap<>(Setting.class);
        Map<Setting, String> changed = new EnumMap<>(Setting.class);
        for (Setting setting : ORDER) {
            if (setting.existsIn(server.version()) && (server.standby() || !setting.isForRecovery())) {
                String whyFixed = server.fixed().get(setting.settingName());
                Outcome outcome = whyFixed != null
                        ? new Outcome.Keep(whyFixed)
                        : ruleFor(setting).decide(new Evidence(storage, machine, trusted, server, changed));
                outcome = respectChosen ? chosen.respecting(setting, outcome) : outcome;
                outcome.asChange().ifPresent(change -> changed.put(setting, change.value()));
                bySetting.put(setting, server.advice(setting, outcome));
            }
        }
        Evidence evidence = new Evidence(storage, machine, trusted, server, changed);
        List<Advice> advice = new ArrayList<>(bySetting.values());
        if (server.diskWait().filter(DiskWait::isMostlyInReadAhead).isPresent()) {
            // The usual order leads with the plans, which is where reads that come one at a time are mended.
            advice.sort(Comparator.comparingInt(next -> next.setting()
                            .filter(setting -> setting.isWorkerCount() || setting == Setting.EFFECTIVE_IO_CONCURRENCY)
                            .isPresent()
                    ? 0
                    : 1));
        }
        if (server.replay().flatMap(ReplayActivity::readWaitShare).orElse(0.0) >= RecoveryPrefetchRule.WAITING_SHARE) {
            advice.sort(Comparator.comparingInt(next -> next.setting()
                            .filter(setting -> setting.isForRecovery() || setting == Setting.MAINTENANCE_IO_CONCURRENCY)
                            .isPresent()
                    ? 0
                    : 1));
        }
        if (machine.readAheadKb().isPresent() && machine.readAheadFile().isPresent()) {
            InForce now = new InForce(
                    machine.readAheadKb().get().toString(),
                    machine.readAheadFile().get() + ":1");
            advice.add(chosen.respectingAll(ReadAheadRule.decide(evidence))
                    .toAdvice(ReadAheadRule.NAME, now, Advice.Scope.KERNEL, Optional.empty()));
        }
        advice.addAll(TablespaceAdvice.of(evidence));
        return new Result(advice, pageCosts(evidence), notes(evidence, advice));
    }

    /** Whether io_uring would be advised if the server were known to start with it. */
    public static boolean ioUringWins(StorageProfile storage, Machine machine, ServerFacts server) {
        return IoMethodRule.ioUringWins(new Evidence(storage, machine, List.of(), server, Map.of()));
    }

    static Rule ruleFor(Setting setting) {
        return switch (setting) {
            case RANDOM_PAGE_COST -> PageCostRule::decide;
            case EFFECTIVE_IO_CONCURRENCY -> ConcurrencyRule::decide;
            case MAINTENANCE_IO_CONCURRENCY -> MaintenanceConcurrencyRule::decide;
            case IO_METHOD -> IoMethodRule::decide;
            case IO_WORKERS, IO_MIN_WORKERS -> WorkersRule::decide;
            case IO_MAX_WORKERS -> WorkersRule::decideMaximum;
            case IO_COMBINE_LIMIT -> CombineLimitRule::decide;
            case IO_MAX_COMBINE_LIMIT -> CombineLimitRule::decideMaximum;
            case EFFECTIVE_CACHE_SIZE -> CacheSizeRule::decide;
            case RECOVERY_PREFETCH -> RecoveryPrefetchRule::decide;
            case WAL_DECODE_BUFFER_SIZE -> ReplayRules::decodeBuffer;
            case RECOVERY_INIT_SYNC_METHOD -> ReplayRules::initialSync;
        };
    }

    private static List<PageCost> pageCosts(Evidence evidence) {
        return evidence.cache().kind() != CacheMix.Kind.UNKNOWN
                ? List.of()
                : Stream.of(CacheMix.MOSTLY_CACHED_HIT_SHARE, CacheMix.MOSTLY_UNCACHED_HIT_SHARE)
                        .map(hit -> new PageCost(
                                hit,
                                PageCostRule.decide(evidence, new CacheMix(CacheMix.Kind.GIVEN, hit))
                                        .valueOr(evidence.server().current(Setting.RANDOM_PAGE_COST))))
                        .toList();
    }

    private static List<String> notes(Evidence evidence, List<Advice> advice) {
        StorageProfile storage = evidence.storage();
        ServerFacts server = evidence.server();
        List<String> notes = new ArrayList<>();
        if (!server.ioUringProved() && IoMethodRule.ioUringWins(evidence)) {
            notes.add(
                    "io_uring measured best, but is not advised: under seccomp or a low memlock limit the server would not start with it.");
        }
        if (!storage.scans().isEmpty() && Rules.of(storage.scanVersion(), false) != Rules.of(server.version(), false)) {
            notes.add("The scans imitated PostgreSQL " + storage.scanVersion() + ", so the gains for "
                    + server.version() + " are approximate. To time its own way of reading, measure again.");
        }
        int assumedPins = storage.conditions().pinLimitBlocks().orElse(ScanSettings.PRODUCTION_PIN_SHARE_BLOCKS);
        server.pinLimitBlocks().stream()
                .filter(pins -> !storage.scans().isEmpty() && 2 * pins <= assumedPins)
                .forEach(pins -> notes.add("This server's shared_buffers lets a scan read " + pins
                        + " pages ahead, and the timed scans could read " + assumedPins
                        + ", so its sequential scans may gain less."));
        if (server.standby()) {
            notes.add(ReplayRules.note(storage, server));
            if (advice.stream()
                    .anyMatch(next -> next.changes() && next.tablespace().isPresent())) {
                notes.add(
                        "A standby gets its tablespaces' options from its primary, so set those there, if they suit its disks too.");
            }
        }
        return notes;
    }
}

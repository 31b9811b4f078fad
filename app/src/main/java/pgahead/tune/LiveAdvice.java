package pgahead.tune;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;
import pgahead.common.Units;
import pgahead.postgres.settings.Setting;
import pgahead.result.TuneResult;
import pgahead.server.CacheHit;
import pgahead.server.IoUringTrial;
import pgahead.server.LiveServer;
import pgahead.server.Masking;
import pgahead.server.PlanChanges;
import pgahead.server.ServerReport;
import pgahead.server.ServerSetting;
import pgahead.tune.advice.Advice;
import pgahead.tune.advice.ServerFacts;

/** Advice for a running server: from what is in force, within what it accepts, and with what would mask or follow from it. */
public final class LiveAdvice {
    private LiveAdvice() {}

    public static TuneResult of(
            TuneResult.Measurement measured, LiveServer server, OptionalDouble givenCacheHit, boolean forStandby)
            throws IOException {
        List<String> notes = new ArrayList<>();
        Optional<CacheHit> estimate =
                CacheHit.estimate(server, measured.machine().usableMemoryBytes());
        notes.add(estimate.map(hit -> "Cache hits are estimated at " + Units.exactPercent(hit.share()) + ": "
                                + hit.basis() + ". ")
                        .orElse("The server has read too little to estimate its cache hits. ")
                + (givenCacheHit.isPresent() ? "--cache-hit is used instead." : "--cache-hit overrides this."));
        ServerFacts facts = server.facts(
                        givenCacheHit.isPresent()
                                ? givenCacheHit
                                : estimate.stream().mapToDouble(CacheHit::share).findFirst())
                .asStandbyIf(forStandby);

        TuneResult result = TuneResult.advise(measured, facts.withIoUringProved());
        if (result.advice().stream().anyMatch(advice -> advice.value().equals("io_uring"))) {
            Optional<String> doubt = IoUringTrial.doubt(server);
            if (doubt.isPresent()) {
                result = TuneResult.advise(measured, facts);
                notes.add("io_uring is not advised here: " + doubt.get() + ".");
            }
        }
        List<Advice> advice = server.fit(result.advice(), notes::add);
        List<Masking> maskings = Masking.on(server);
        notes.addAll(Masking.notes(maskings, advice, server.session()));
        server.advisedSettings().stream()
                .filter(ServerSetting::pendingRestart)
                .forEach(setting -> notes.add(setting.name() + " has a change that awaits a restart; " + setting.value()
                        + " is still in force."));
        if (measured.server().filter(server.identity()::equals).isEmpty()) {
            notes.add("The profile was not measured through this server, so it may be of another disk.");
        }

        Optional<Advice> pageCost = advice.stream()
                .filter(next -> next.name().equals(Setting.RANDOM_PAGE_COST.settingName())
                        && next.tablespace().isEmpty()
                        && next.changes())
                .findFirst();
        Optional<PlanChanges> plans = pageCost.isEmpty()
                ? Optional.empty()
                : Optional.of(PlanChanges.between(
                        server, pageCost.get().current(), pageCost.get().value()));
        return result.forServer(
                advice,
                notes,
                Optional.of(new ServerReport(server.version(), server.advisedSettings(), maskings, estimate, plans)));
    }
}

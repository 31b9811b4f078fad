package pgahead.tune.advice;

import java.util.Optional;
import pgahead.postgres.settings.Advice;
import pgahead.postgres.settings.AdviceBuilder;
import pgahead.postgres.settings.InForce;
import pgahead.postgres.settings.Setting;

/** What a rule decides about its setting. All text is whole sentences. */
sealed interface Outcome {
    record Change(String value, String gain, String risk) implements Outcome {
        @Override
        public String reason() {
            return gain + " " + risk;
        }
    }

    /** The evidence is there, and shows no gain that is worth a change. */
    record Keep(String reason) implements Outcome {}

    /** The evidence that would be needed is missing. */
    record NotMeasured(String reason) implements Outcome {}

    String reason();

    default Optional<Change> asChange() {
        return this instanceof Change change ? Optional.of(change) : Optional.empty();
    }

    default String valueOr(String unchanged) {
        return asChange().map(Change::value).orElse(unchanged);
    }

    default Advice toAdvice(String name, InForce now, Advice.Scope scope, Optional<String> tablespace) {
        Advice.Kind kind = switch (this) {
            case Change _ -> Advice.Kind.CHANGE;
            case Keep _ -> Advice.Kind.KEEP;
            case NotMeasured _ -> Advice.Kind.NOT_MEASURED;
        };
        return AdviceBuilder.builder()
                .name(name)
                .value(valueOr(now.value()))
                .current(now.value())
                .source(now.source())
                .scope(scope)
                .tablespace(tablespace)
                .restart(Setting.named(name).filter(Setting::needsRestart).isPresent())
                .reason(reason())
                .outcome(kind)
                .gain(asChange().map(Change::gain))
                .risk(asChange().map(Change::risk))
                .build();
    }
}

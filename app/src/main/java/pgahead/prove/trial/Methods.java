package pgahead.prove.trial;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import pgahead.postgres.settings.Setting;
import pgahead.postgres.settings.Settings;
import pgahead.postgres.testbed.Testbed;
import pgahead.prove.result.ProveResult;

/** The values of {@code io_method} with which the server starts, and those with which it does not. */
public record Methods(Settings current, List<String> starting, List<ProveResult.RefusedMethod> refused) {
    public static Methods untried(Settings current) {
        return new Methods(current, List.of(), List.of());
    }

    /** None are tried if the candidates do not decide the method. */
    public static Methods tried(Testbed testbed, Settings current) throws IOException {
        List<String> starting = new ArrayList<>();
        List<ProveResult.RefusedMethod> refused = new ArrayList<>();
        for (String method : current.has(Setting.IO_METHOD) ? Setting.IO_METHOD.choices() : List.<String>of()) {
            testbed.refusal(current.with(Setting.IO_METHOD, method))
                    .ifPresentOrElse(
                            message -> refused.add(new ProveResult.RefusedMethod(method, message)),
                            () -> starting.add(method));
        }
        return new Methods(current, starting, refused);
    }

    /** With the present method in place of one that does not start. */
    public Settings runnable(Settings settings) {
        return !settings.has(Setting.IO_METHOD) || starting.contains(settings.get(Setting.IO_METHOD))
                ? settings
                : settings.with(Setting.IO_METHOD, current.get(Setting.IO_METHOD));
    }
}

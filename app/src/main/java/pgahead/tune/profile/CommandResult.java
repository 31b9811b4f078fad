package pgahead.tune.profile;

import java.util.List;

/** The fields that the results of all commands share. */
public interface CommandResult {
    String command();

    Machine machine();

    List<String> warnings();
}

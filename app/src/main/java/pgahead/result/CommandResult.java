package pgahead.result;

import java.util.List;
import pgahead.host.Machine;

/** The fields that the results of all commands share. */
public interface CommandResult {
    String command();

    Machine machine();

    List<String> warnings();
}

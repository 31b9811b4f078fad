package pgahead.tune.probe;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.OptionalInt;
import java.util.OptionalLong;
import pgahead.host.Host;
import pgahead.tune.profile.StorageProfile;
import pgahead.util.LoadLimit;
import pgahead.util.Progress;

/** A way of measuring a disk: on a scratch file, on a server's own files, or through SQL. */
public interface Probe {
    /**
     * What to measure.
     *
     * @param time for everything, but for writing a file whose size was asked for
     * @param fileBytes if empty, 1 GB or as much as space and time allow
     * @param gentle even if no server's files can be seen on the device, as in a container
     * @param pinLimitBlocks the buffers that a backend of the server may pin, if known
     */
    record Request(
            int version,
            Duration time,
            OptionalLong fileBytes,
            LoadLimit limit,
            boolean gentle,
            OptionalInt pinLimitBlocks) {}

    record Outcome(StorageProfile profile, List<String> warnings) {}

    Outcome run() throws IOException;

    static Probe ofFiles(boolean readOnly, Request request, Host host, Progress progress) {
        return readOnly
                ? () -> DataFileProbe.run(request, host, progress)
                : new ScratchFileProbe(request, host, progress);
    }
}

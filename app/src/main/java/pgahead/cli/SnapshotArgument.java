package pgahead.cli;

import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import pgahead.host.SystemFiles;
import pgahead.postgres.datadir.ServerProcess;
import pgahead.util.BadInputException;
import pgahead.warm.Saving;
import pgahead.warm.SnapshotSource;

/** A snapshot on the command line: a file, or {@code -} for a pipe. */
final class SnapshotArgument {
    private SnapshotArgument() {}

    static boolean isPipe(Path argument) {
        return argument.toString().equals("-");
    }

    static SnapshotSource source(Path argument) throws IOException {
        if (!isPipe(argument)) {
            return SnapshotSource.of(argument);
        }
        refuseTerminal(0);
        return SnapshotSource.piped(System.in);
    }

    static Saving.Destination destination(Path argument, boolean force) {
        if (!isPipe(argument)) {
            return new Saving.ToFile(argument, force ? Saving.Guard.NONE : Saving.Guard.HALF);
        }
        refuseTerminal(1);
        return new Saving.ToPipe(new FileOutputStream(FileDescriptor.out));
    }

    /** Java's console tells only whether input and output both are one. */
    private static void refuseTerminal(int descriptor) {
        if (new ServerProcess(ProcessHandle.current().pid(), SystemFiles.REAL)
                .pathOf(String.valueOf(descriptor))
                .matches("/dev/(pts/|tty).*")) {
            throw new BadInputException(
                    "a snapshot is binary, and a terminal would damage it; use a pipe or a file, and no -t with ssh or kubectl exec");
        }
    }
}

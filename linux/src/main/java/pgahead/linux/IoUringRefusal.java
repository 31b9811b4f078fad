package pgahead.linux;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Puts into words why the kernel refused an io_uring. */
public final class IoUringRefusal {
    private IoUringRefusal() {}

    public static String explain(ErrnoException refusal) {
        return "io_uring is not available: " + explain(refusal.errno(), Path.of("/proc"));
    }

    static String explain(int errno, Path proc) {
        String sysctl = read(proc.resolve("sys/kernel/io_uring_disabled")).strip();
        boolean filtered =
                read(proc.resolve("thread-self/status")).lines().anyMatch(line -> line.matches("Seccomp:\\s*2"));
        if (errno == Errno.ENOMEM) {
            return "the locked-memory limit is too low for a ring (raise ulimit -l)";
        }
        if (errno == Errno.EPERM && sysctl.equals("2")) {
            return "the sysctl kernel.io_uring_disabled = 2 forbids it";
        }
        if (errno == Errno.EPERM && sysctl.equals("1")) {
            return "the sysctl kernel.io_uring_disabled = 1 allows it only to kernel.io_uring_group";
        }
        if (filtered && errno == Errno.EPERM) {
            return "a seccomp filter blocks it, as Docker's default profile does";
        }
        if (errno == Errno.ENOSYS) {
            return "the kernel lacks it or is older than 5.6" + (filtered ? ", or a seccomp filter hides it" : "");
        }
        return "the kernel answered \"" + Errno.describe(errno) + "\"";
    }

    private static String read(Path file) {
        try {
            return Files.readString(file);
        } catch (IOException absent) {
            return "";
        }
    }
}

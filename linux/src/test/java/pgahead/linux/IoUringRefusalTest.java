package pgahead.linux;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class IoUringRefusalTest {
    @ParameterizedTest
    @CsvSource({
        "1, 2, 2, io_uring_disabled = 2",
        "1, 1, 0, io_uring_group",
        "1, 0, 2, seccomp",
        "1, 0, 0, Operation not permitted",
        "12, 0, 2, ulimit -l",
        "38, 0, 0, older than 5.6",
        "24, 0, 2, Too many open files"
    })
    void namesTheCause(int errno, int sysctl, int seccomp, String words, @TempDir Path proc) throws IOException {
        Files.writeString(
                Files.createDirectories(proc.resolve("sys/kernel")).resolve("io_uring_disabled"), sysctl + "\n");
        Files.writeString(
                Files.createDirectories(proc.resolve("thread-self")).resolve("status"), "Seccomp:\t" + seccomp + "\n");
        assertThat(IoUringRefusal.explain(errno, proc)).contains(words);
    }
}

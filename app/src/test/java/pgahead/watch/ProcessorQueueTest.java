package pgahead.watch;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import pgahead.host.SystemFiles;
import pgahead.postgres.datadir.ServerProcess;

class ProcessorQueueTest {
    @TempDir
    Path root;

    @Test
    void addsUpTheWaitsOfProcessesThatComeAndGoAndWhatTheHypervisorWithheld() throws IOException {
        write("1/task/1/children", "2 3");
        write("2/schedstat", "5000000000 1000000000 7");
        write("3/schedstat", "9000000000 9000000000 7");
        write("stat", "cpu 100 0 100 500 0 0 0 10 0 0");
        ProcessorQueue queue = new ProcessorQueue(new ServerProcess(1, new SystemFiles(root)));

        write("1/task/1/children", "2 4");
        write("2/schedstat", "8000000000 2000000000 9");
        write("4/schedstat", "1000000000 500000000 1");
        write("stat", "cpu 400 0 200 900 0 0 0 110 0 0");

        assertThat(queue.growth()).isEqualTo(new ProcessorQueue.Times(4, 1.5 + 4 * 0.25));
        assertThat(queue.growth()).isEqualTo(ProcessorQueue.Times.NONE);
    }

    private void write(String name, String text) throws IOException {
        Path file = root.resolve("proc").resolve(name);
        Files.createDirectories(file.resolve("..").normalize());
        Files.writeString(file, text);
    }
}

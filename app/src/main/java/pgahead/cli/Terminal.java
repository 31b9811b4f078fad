package pgahead.cli;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Optional;
import pgahead.util.Printable;

/** Talks to the person at the terminal, even when standard output goes to a file, which Java's console refuses. */
final class Terminal {
    private static final Path DEVICE = Path.of("/dev/tty");

    private Terminal() {}

    /** Empty if there is no terminal, or nothing was typed. */
    static Optional<String> askPassword(String user) throws IOException {
        if (!setEcho(false)) {
            return Optional.empty();
        }
        Thread restorer = new Thread(() -> setEcho(true));
        Runtime.getRuntime().addShutdownHook(restorer);
        try (OutputStream screen = Files.newOutputStream(DEVICE, StandardOpenOption.WRITE);
                BufferedReader keys = new BufferedReader(
                        new InputStreamReader(Files.newInputStream(DEVICE), StandardCharsets.UTF_8))) {
            screen.write(("Password for user " + Printable.of(user) + ": ").getBytes(StandardCharsets.UTF_8));
            Optional<String> typed = Optional.ofNullable(keys.readLine()).filter(line -> !line.isEmpty());
            screen.write('\n');
            return typed;
        } finally {
            setEcho(true);
            Runtime.getRuntime().removeShutdownHook(restorer);
        }
    }

    private static boolean setEcho(boolean on) {
        try {
            return new ProcessBuilder("stty", on ? "echo" : "-echo")
                            .redirectInput(DEVICE.toFile())
                            .redirectError(ProcessBuilder.Redirect.DISCARD)
                            .start()
                            .onExit()
                            .join()
                            .exitValue()
                    == 0;
        } catch (IOException noTerminal) {
            return false;
        }
    }
}

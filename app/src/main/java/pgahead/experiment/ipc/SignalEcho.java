package pgahead.experiment.ipc;

import java.io.BufferedReader;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import pgahead.linux.SignalBox;

/** A second process that answers each SIGURG with one, as a PostgreSQL backend and its I/O worker wake each other. */
final class SignalEcho implements Echo {
    private static final int PATIENCE_SECONDS = 10;
    private static final int POLLS_PER_LIFE_CHECK = 1 << 20;

    private final SignalBox box = new SignalBox();
    private final Process peer;
    private final BufferedReader answers;
    private final long peerThreadId;
    private boolean spinning;

    SignalEcho() throws IOException {
        peer = new ProcessBuilder(peerCommand()).redirectErrorStream(true).start();
        answers = peer.inputReader(StandardCharsets.UTF_8);
        try {
            peerThreadId = Long.parseLong(awaitLine(SignalPeer.READY));
        } catch (IOException failure) {
            close();
            throw failure;
        }
    }

    @Override
    public void setSpinning(boolean spin) throws IOException {
        spinning = spin;
        peer.getOutputStream().write(spin ? SignalPeer.SPIN : SignalPeer.SLEEP);
        peer.getOutputStream().flush();
        awaitLine(SignalPeer.SWITCHED);
        // The peer may still be waiting in the old way.
        roundTrip();
    }

    @Override
    public void roundTrip() throws IOException {
        SignalBox.send(peer.pid(), peerThreadId);
        for (int polls = 1; !box.receive(spinning ? 0 : PATIENCE_SECONDS); polls++) {
            if (!spinning || (polls % POLLS_PER_LIFE_CHECK == 0 && !peer.isAlive())) {
                throw new IOException("the second process stopped answering");
            }
        }
    }

    @Override
    public void close() {
        peer.destroyForcibly().onExit().join();
    }

    /** The rest of the first line with this start. The JVM may print notices of its own before it. */
    private String awaitLine(String start) throws IOException {
        String last = "";
        for (String line = answers.readLine(); line != null; line = answers.readLine()) {
            if (line.startsWith(start)) {
                return line.substring(start.length());
            }
            last = line;
        }
        throw new IOException("the second process ended early: " + last);
    }

    private List<String> peerCommand() {
        return List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:+UseSerialGC",
                "-XX:-UsePerfData",
                "--enable-native-access=ALL-UNNAMED",
                "--class-path",
                System.getProperty("java.class.path", ""),
                SignalPeer.class.getName(),
                String.valueOf(ProcessHandle.current().pid()),
                String.valueOf(box.threadId()));
    }
}

package pgahead.cli;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.FutureTask;

/** Passes connections on to a server on the loopback interface, and breaks the first at one of its client's messages. */
final class FaultyLink implements AutoCloseable {
    enum Fault {
        /** The message never arrives. */
        LOST,
        /** It arrives, and its answer does not. */
        UNANSWERED,
        /** The client gives up, and the message arrives only when this link is closed. */
        STALLED
    }

    private final ServerSocket listener = new ServerSocket(0, 5, InetAddress.getLoopbackAddress());
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final CountDownLatch closing = new CountDownLatch(1);
    private final List<String> messages = new CopyOnWriteArrayList<>();

    /** With {@code forGood}, no connection is taken after the fault, so that the client can mend nothing, as if it had been killed. */
    FaultyLink(int serverPort, int step, Fault fault, boolean forGood) throws IOException {
        start(() -> {
            for (boolean first = true; ; first = false) {
                Socket client = listener.accept();
                if (first || !forGood) {
                    Socket server = new Socket(InetAddress.getLoopbackAddress(), serverPort);
                    int faultyStep = first ? step : Integer.MAX_VALUE;
                    start(() -> server.getInputStream().transferTo(client.getOutputStream()));
                    start(() -> relay(client, server, faultyStep, fault));
                } else {
                    client.close();
                }
            }
        });
    }

    int port() {
        return listener.getLocalPort();
    }

    /** What clients have sent, in order. */
    List<String> messages() {
        return messages;
    }

    @Override
    public void close() throws IOException {
        closing.countDown();
        listener.close();
        threads.close();
    }

    private Void relay(Socket client, Socket server, int faultyStep, Fault fault) throws Exception {
        try (client;
                server) {
            client.setTcpNoDelay(true);
            server.setTcpNoDelay(true);
            byte[] buffer = new byte[1 << 16];
            for (int step = 0, count = client.getInputStream().read(buffer);
                    count > 0;
                    step++, count = client.getInputStream().read(buffer)) {
                messages.add(new String(buffer, 0, count, StandardCharsets.ISO_8859_1));
                if (step == faultyStep) {
                    client.close();
                    if (fault == Fault.LOST) {
                        break;
                    }
                    if (fault == Fault.STALLED) {
                        closing.await();
                    }
                }
                server.getOutputStream().write(buffer, 0, count);
            }
        }
        return null;
    }

    /** A broken connection is what ends each thread. */
    private void start(Callable<?> work) {
        threads.execute(new FutureTask<>(work));
    }
}

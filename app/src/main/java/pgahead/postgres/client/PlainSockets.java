package pgahead.postgres.client;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketAddress;
import java.net.SocketException;
import java.nio.file.Path;
import java.util.Objects;
import java.util.Properties;
import javax.net.SocketFactory;
import org.newsclub.net.unix.AFUNIXSocket;
import org.newsclub.net.unix.AFUNIXSocketAddress;
import pgahead.util.BadInputException;

/** The driver's sockets. They lead to the address that {@link Connector} chose, whatever name the certificate is checked for. */
public final class PlainSockets extends SocketFactory {
    /** A numeric address, or the path of a Unix socket. */
    static final String ADDRESS = "pgahead.address";

    private final Properties properties;

    /** Called by the driver. */
    public PlainSockets(Properties properties) {
        this.properties = properties;
    }

    /** Its library is unpacked into a temporary directory, and run from there. */
    static void requireUnixSockets() {
        if (!AFUNIXSocket.isSupported()) {
            throw new BadInputException(
                    "Unix sockets need a temporary directory that may be written and is not mounted noexec. Connect with -h localhost,"
                            + " or name such a directory: PGAHEAD_JAVA_OPTIONS=-Djava.io.tmpdir=DIR");
        }
    }

    @Override
    public Socket createSocket() throws IOException {
        String address = Objects.requireNonNull(properties.getProperty(ADDRESS));
        return new ToServer(address.startsWith("/") ? AFUNIXSocket.newInstance() : new Socket(), address, properties);
    }

    @Override
    public Socket createSocket(String host, int port) {
        throw new UnsupportedOperationException("the driver connects its sockets itself");
    }

    @Override
    public Socket createSocket(InetAddress host, int port) {
        throw new UnsupportedOperationException("the driver connects its sockets itself");
    }

    @Override
    public Socket createSocket(String host, int port, InetAddress local, int localPort) {
        throw new UnsupportedOperationException("the driver connects its sockets itself");
    }

    @Override
    public Socket createSocket(InetAddress host, int port, InetAddress local, int localPort) {
        throw new UnsupportedOperationException("the driver connects its sockets itself");
    }

    /** Passes on the calls that the driver and TLS make, with the output going through {@link StartupPacket}. */
    private static final class ToServer extends Socket {
        private final Socket socket;
        private final String address;
        private final Properties properties;

        ToServer(Socket socket, String address, Properties properties) {
            this.socket = socket;
            this.address = address;
            this.properties = properties;
        }

        @Override
        public void connect(SocketAddress named, int timeoutMillis) throws IOException {
            socket.connect(
                    socket instanceof AFUNIXSocket
                            ? AFUNIXSocketAddress.of(Path.of(address))
                            : new InetSocketAddress(
                                    InetAddress.ofLiteral(address), ((InetSocketAddress) named).getPort()),
                    timeoutMillis);
        }

        @Override
        public OutputStream getOutputStream() throws IOException {
            return new StartupPacket(socket.getOutputStream(), properties);
        }

        @Override
        public InputStream getInputStream() throws IOException {
            return socket.getInputStream();
        }

        @Override
        public int getSoTimeout() throws SocketException {
            return socket.getSoTimeout();
        }

        @Override
        public void setSoTimeout(int millis) throws SocketException {
            socket.setSoTimeout(millis);
        }

        @Override
        public boolean getKeepAlive() throws SocketException {
            return socket.getKeepAlive();
        }

        @Override
        public void setKeepAlive(boolean on) throws SocketException {
            socket.setKeepAlive(on);
        }

        @Override
        public boolean getTcpNoDelay() throws SocketException {
            return socket.getTcpNoDelay();
        }

        @Override
        public void setTcpNoDelay(boolean on) throws SocketException {
            socket.setTcpNoDelay(on);
        }

        @Override
        public int getSendBufferSize() throws SocketException {
            return socket.getSendBufferSize();
        }

        @Override
        public int getReceiveBufferSize() throws SocketException {
            return socket.getReceiveBufferSize();
        }

        @Override
        public boolean isConnected() {
            return socket.isConnected();
        }

        @Override
        public boolean isClosed() {
            return socket.isClosed();
        }

        @Override
        public void close() throws IOException {
            socket.close();
        }

        @Override
        public InetAddress getInetAddress() {
            return socket.getInetAddress();
        }

        @Override
        public int getPort() {
            return socket.getPort();
        }

        @Override
        public int getSoLinger() throws SocketException {
            return socket.getSoLinger();
        }
    }
}

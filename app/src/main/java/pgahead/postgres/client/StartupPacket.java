package pgahead.postgres.client;

import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Properties;
import java.util.Set;

/**
 * Makes the driver's first message the one that libpq would send. The driver always names a time zone and a date style,
 * which override the server's, the database's and the role's, and has no option to leave them out. They cannot be put
 * right afterwards, since an ordinary role cannot find out what they have overridden.
 */
final class StartupPacket extends FilterOutputStream {
    /** Properties with this prefix name parameters to add. */
    static final String PROPERTY_PREFIX = "pgahead.startup.";

    private static final Set<String> DRIVERS_OWN = Set.of("TimeZone", "DateStyle", "extra_float_digits");
    private static final int HEADER_BYTES = 8;
    private static final int PROTOCOL_MAJOR_VERSION = 3;

    private final Properties properties;
    private boolean sent;

    StartupPacket(OutputStream server, Properties properties) {
        super(server);
        this.properties = properties;
    }

    /** The driver writes the packet in one piece, and no other message begins with its length and the protocol's version. */
    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
        ByteBuffer message = ByteBuffer.wrap(bytes, offset, length).slice();
        if (sent
                || length <= HEADER_BYTES
                || message.getInt(0) != length
                || message.getShort(Integer.BYTES) != PROTOCOL_MAJOR_VERSION) {
            out.write(bytes, offset, length);
            return;
        }
        sent = true;
        byte[] body = rewrite(new String(bytes, offset + HEADER_BYTES, length - HEADER_BYTES, StandardCharsets.UTF_8))
                .getBytes(StandardCharsets.UTF_8);
        out.write(ByteBuffer.allocate(HEADER_BYTES + body.length)
                .putInt(HEADER_BYTES + body.length)
                .putInt(message.getInt(Integer.BYTES))
                .put(body)
                .array());
    }

    /** Names and values take turns, each ending in a zero, and one more zero ends them all. */
    private String rewrite(String parameters) {
        String[] words = parameters.split("\0", -1);
        StringBuilder rewritten = new StringBuilder();
        for (int index = 0; !words[index].isEmpty(); index += 2) {
            if (!DRIVERS_OWN.contains(words[index]) && !properties.containsKey(PROPERTY_PREFIX + words[index])) {
                rewritten.append(words[index] + "\0" + words[index + 1] + "\0");
            }
        }
        for (String name : properties.stringPropertyNames()) {
            if (name.startsWith(PROPERTY_PREFIX)) {
                rewritten.append(name.substring(PROPERTY_PREFIX.length()) + "\0" + properties.getProperty(name) + "\0");
            }
        }
        return rewritten + "\0";
    }
}

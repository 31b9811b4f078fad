package pgahead.config;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.zip.CRC32C;
import pgahead.common.BadInputException;
import pgahead.common.Units;

/**
 * What {@code global/pg_control} says. None of it is the live replay position.
 *
 * @param redoLsn where recovery would start
 * @param minRecoveryLsn a position that a standby's replay has reached; 0 in crash recovery
 */
public record ControlFile(
        long systemIdentifier,
        long catalogVersion,
        State state,
        long redoLsn,
        long timeline,
        long minRecoveryLsn,
        int blocksPerFile,
        int segmentBytes) {

    /** In the order of the server's own numbers. */
    public enum State {
        STARTING,
        SHUT_DOWN,
        SHUT_DOWN_IN_RECOVERY,
        SHUTTING_DOWN,
        CRASH_RECOVERY,
        ARCHIVE_RECOVERY,
        PRODUCTION;

        public boolean isRecovery() {
            return this == CRASH_RECOVERY || this == ARCHIVE_RECOVERY;
        }
    }

    private static final int BYTES = 296;
    private static final int FIRST_LONGER_LAYOUT = 1800;
    private static final int MAX_BLOCKS_PER_FILE = 1 << 24;

    /** The server rewrites the file in place, so a read may see half of each version. */
    private static final int TRIES = 5;

    static ControlFile read(Path dataDirectory) throws IOException {
        Path path = dataDirectory.resolve("global/pg_control");
        for (int tries = 0; tries < TRIES; tries++) {
            ByteBuffer bytes;
            try (InputStream file = Files.newInputStream(path)) {
                bytes = ByteBuffer.wrap(Arrays.copyOf(file.readNBytes(BYTES), BYTES))
                        .order(ByteOrder.nativeOrder());
            }
            int checksumAt = bytes.getInt(8) >= FIRST_LONGER_LAYOUT ? 292 : 288;
            CRC32C checksum = new CRC32C();
            checksum.update(bytes.array(), 0, checksumAt);
            if ((int) checksum.getValue() == bytes.getInt(checksumAt)) {
                return of(bytes, path);
            }
        }
        throw new IOException(path + " is damaged: its checksum is wrong");
    }

    private static ControlFile of(ByteBuffer bytes, Path path) {
        if (bytes.getInt(216) != Units.BLOCK_BYTES || bytes.getInt(220) > MAX_BLOCKS_PER_FILE) {
            throw new BadInputException(path + " gives pages of " + bytes.getInt(216) + " bytes, " + bytes.getInt(220)
                    + " to a file; pgahead knows only pages of " + Units.BLOCK_BYTES
                    + " bytes, in files of up to 128 GB");
        }
        return new ControlFile(
                bytes.getLong(0),
                Integer.toUnsignedLong(bytes.getInt(12)),
                State.values()[bytes.getInt(16)],
                bytes.getLong(40),
                Integer.toUnsignedLong(bytes.getInt(48)),
                bytes.getLong(136),
                bytes.getInt(220),
                bytes.getInt(228));
    }
}

package pgahead.postgres.datadir;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collections;
import java.util.Map;
import java.util.zip.CRC32C;
import pgahead.postgres.settings.Versions;
import pgahead.util.BadInputException;
import pgahead.util.Units;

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
        long minRecoveryTimeline,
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

    /** The offsets, in bytes, of the fields that have moved. The blocks in a file follow the size of a block. */
    private record Layout(int minRecoveryLsnAt, int blockBytesAt, int segmentBytesAt, int checksumAt) {}

    /** By the control file's own version: 1300 is that of PostgreSQL 13 to 16. */
    private static final Map<Integer, Layout> LAYOUTS = Map.of(
            1300, new Layout(136, 216, 228, 288),
            1700, new Layout(136, 216, 228, 288),
            1800, new Layout(136, 216, 228, 292),
            1905, new Layout(144, 224, 240, 308));

    private static final int BYTES = 312;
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
            Layout layout = layout(bytes.getInt(8), path);
            CRC32C checksum = new CRC32C();
            checksum.update(bytes.array(), 0, layout.checksumAt());
            if ((int) checksum.getValue() == bytes.getInt(layout.checksumAt())) {
                return of(bytes, layout, path);
            }
        }
        throw new IOException(path + " is damaged: its checksum is wrong");
    }

    private static Layout layout(int controlVersion, Path path) throws IOException {
        Layout layout = LAYOUTS.get(controlVersion);
        if (layout != null) {
            return layout;
        }
        if (controlVersion < 900 || controlVersion > 9999) {
            throw new IOException(path + " is damaged: it has no control version");
        }
        throw new BadInputException(path + " has control version " + controlVersion
                + ", and this pgahead knows only those of the releases of PostgreSQL " + Versions.RANGE
                + (controlVersion > Collections.max(LAYOUTS.keySet()) ? "; use a newer pgahead" : ""));
    }

    private static ControlFile of(ByteBuffer bytes, Layout layout, Path path) {
        int blockBytes = bytes.getInt(layout.blockBytesAt());
        int blocksPerFile = bytes.getInt(layout.blockBytesAt() + Integer.BYTES);
        if (blockBytes != Units.BLOCK_BYTES || blocksPerFile > MAX_BLOCKS_PER_FILE) {
            throw new BadInputException(path + " gives pages of " + blockBytes + " bytes, " + blocksPerFile
                    + " to a file; pgahead knows only pages of " + Units.BLOCK_BYTES
                    + " bytes, in files of up to 128 GB");
        }
        return new ControlFile(
                bytes.getLong(0),
                Integer.toUnsignedLong(bytes.getInt(12)),
                State.values()[bytes.getInt(16)],
                bytes.getLong(40),
                Integer.toUnsignedLong(bytes.getInt(48)),
                bytes.getLong(layout.minRecoveryLsnAt()),
                Integer.toUnsignedLong(bytes.getInt(layout.minRecoveryLsnAt() + Long.BYTES)),
                blocksPerFile,
                bytes.getInt(layout.segmentBytesAt()));
    }
}

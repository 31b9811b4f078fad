package pgahead.wal;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.zip.CRC32C;

/** Writes a log as PostgreSQL 18 would. Real servers' logs are checked in the app module, which can start them. */
final class MadeUpWal {
    static final int SEGMENT_BYTES = 1 << 20;
    static final int PAGE_BYTES = 8192;
    static final long START_LSN = (7L << 32) - SEGMENT_BYTES;

    final ByteBuffer bytes;

    /** Each record, as {@link #describe} would give it. */
    final List<String> records = new ArrayList<>();

    final List<Integer> ends = new ArrayList<>();
    private long previousLsn = START_LSN - 8;

    MadeUpWal(int capacityBytes) {
        bytes = ByteBuffer.allocate(capacityBytes).order(ByteOrder.LITTLE_ENDIAN);
    }

    static MadeUpWal random(long seed, int lengthBytes) {
        MadeUpWal wal = new MadeUpWal(2 * SEGMENT_BYTES);
        SplittableRandom random = new SplittableRandom(seed);
        while (wal.bytes.position() < lengthBytes) {
            wal.addRandom(random);
        }
        return wal;
    }

    static List<String> readAll(WalReader reader) throws IOException {
        List<String> found = new ArrayList<>();
        while (reader.next()) {
            found.add(describe(reader.record()));
        }
        return found;
    }

    static String describe(WalRecord record) {
        StringBuilder text = new StringBuilder(Lsn.format(record.lsn()));
        for (int index = 0; index < record.blockCount(); index++) {
            BlockReference block = record.block(index);
            text.append(" " + block.fileNumber() + ":" + block.fork() + ":" + block.block() + ":" + block.replay());
        }
        return text.toString();
    }

    /** Frames any bytes as a record with a true checksum, and returns its position. */
    long add(byte[] body) {
        if (bytes.position() % PAGE_BYTES == 0) {
            startPage(0);
        }
        long lsn = START_LSN + bytes.position();
        ByteBuffer record = ByteBuffer.allocate(24 + body.length).order(ByteOrder.LITTLE_ENDIAN);
        record.putInt(record.capacity())
                .putInt(1)
                .putLong(previousLsn)
                .put((byte) 0)
                .put((byte) 10);
        CRC32C checksum = new CRC32C();
        checksum.update(body);
        checksum.update(record.array(), 0, 20);
        record.putInt(20, (int) checksum.getValue()).put(24, body).clear();
        while (record.hasRemaining()) {
            if (bytes.position() % PAGE_BYTES == 0) {
                startPage(record.remaining());
            }
            bytes.put(record.get());
        }
        ends.add(bytes.position());
        bytes.position((bytes.position() + 7) & -8);
        previousLsn = lsn;
        return lsn;
    }

    /** Writes the first bytes of the log, as files that end where those do. */
    Path writeTo(Path directory, int lengthBytes) throws IOException {
        for (int from = 0; from < lengthBytes; from += SEGMENT_BYTES) {
            Files.write(
                    segment(directory, from),
                    Arrays.copyOfRange(bytes.array(), from, Math.min(lengthBytes, from + SEGMENT_BYTES)));
        }
        return directory;
    }

    static Path segment(Path directory, int offset) {
        return directory.resolve(
                SegmentName.holding(1, START_LSN + offset, SEGMENT_BYTES).toString());
    }

    private void addRandom(SplittableRandom random) {
        ByteBuffer list = ByteBuffer.allocate(1024).order(ByteOrder.LITTLE_ENDIAN);
        StringBuilder blocks = new StringBuilder();
        int payloadBytes = 0;
        int file = 0;
        for (int id = random.nextInt(40); id < 33; id += 1 + random.nextInt(random.nextBoolean() ? 2 : 40)) {
            int fork = random.nextInt(4);
            int kind = random.nextInt(12);
            int dataBytes = random.nextInt(3) * random.nextInt(60);
            boolean same = file != 0 && random.nextBoolean();
            list.put((byte) id)
                    .put((byte) (fork
                            | (kind < 2 ? 0x10 : 0)
                            | (dataBytes > 0 ? 0x20 : 0)
                            | (kind == 2 ? 0x40 : 0)
                            | (same ? 0x80 : 0)))
                    .putShort((short) dataBytes);
            if (kind < 2) {
                int imageBytes = 1 + random.nextInt(8192);
                // A compressed image with a hole that is applied, or a plain one that is only checked.
                list.putShort((short) imageBytes).putShort((short) 40).put((byte) (kind == 0 ? 0x0B : 0));
                list.put(new byte[kind == 0 ? 2 : 0]);
                payloadBytes += imageBytes;
            }
            if (!same) {
                file = random.nextInt() | 1;
                list.putInt(1663).putInt(5).putInt(file);
            }
            int block = random.nextInt();
            list.putInt(block);
            payloadBytes += dataBytes;
            blocks.append(" " + Integer.toUnsignedString(file) + ":"
                    + List.of(Fork.values()).get(fork) + ":" + Integer.toUnsignedString(block) + ":"
                    + (kind == 0 ? "IMAGE" : kind == 2 ? "INIT" : "READ"));
        }
        int mainBytes = random.nextInt(random.nextInt(50) == 0 ? 40_000 : 100);
        list.put((byte) 254).putInt(mainBytes);
        records.add(Lsn.format(add(Arrays.copyOf(
                        Arrays.copyOf(list.array(), list.position()), list.position() + payloadBytes + mainBytes)))
                + blocks);
    }

    private void startPage(int remainingBytes) {
        boolean first = bytes.position() % SEGMENT_BYTES == 0;
        long lsn = START_LSN + bytes.position();
        bytes.putShort((short) 0xD118).putShort((short) ((first ? 2 : 0) | (remainingBytes > 0 ? 1 : 0)));
        bytes.putInt(1).putLong(lsn).putInt(remainingBytes).putInt(0);
        if (first) {
            bytes.putLong(42).putInt(SEGMENT_BYTES).putInt(PAGE_BYTES);
        }
    }
}

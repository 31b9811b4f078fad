package pgahead.warm;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.zip.CRC32C;
import java.util.zip.CheckedInputStream;
import java.util.zip.CheckedOutputStream;
import java.util.zip.DeflaterOutputStream;
import java.util.zip.InflaterInputStream;
import java.util.zip.ZipException;
import org.jspecify.annotations.Nullable;
import pgahead.postgres.client.Row;
import pgahead.postgres.client.Session;
import pgahead.postgres.datadir.ControlFile;
import pgahead.postgres.datadir.DataDirectory;
import pgahead.postgres.datadir.RelationFile;
import pgahead.util.BadInputException;
import pgahead.util.InputFiles;
import pgahead.util.Io;
import pgahead.util.Units;
import pgahead.wal.Fork;

/**
 * The file that {@code warm save} writes; docs/reference.md gives its layout. It is written and read one entry at a time,
 * so its size does not matter. Files are named by numbers alone.
 */
final class Snapshot implements AutoCloseable {
    /** One file's blocks: all that were cached anywhere, and those of them that were in shared buffers. */
    record Entry(RelationFile file, BitSet cached, BitSet buffered) {
        BitSet unbuffered() {
            BitSet blocks = (BitSet) cached.clone();
            blocks.andNot(buffered);
            return blocks;
        }

        BitSet cachedWhere(Heat heat) {
            BitSet blocks = new BitSet();
            for (int block = cached.nextSetBit(0); block >= 0; ) {
                int first = block / Heat.REGION_BLOCKS * Heat.REGION_BLOCKS;
                int end = first + Heat.REGION_BLOCKS;
                blocks.set(
                        first,
                        end,
                        Heat.of(
                                        buffered.get(first, end).cardinality(),
                                        cached.get(first, end).cardinality())
                                == heat);
                block = cached.nextSetBit(end);
            }
            blocks.and(cached);
            return blocks;
        }
    }

    /**
     * Of a region of a file, by how many of its cached blocks were in shared buffers. Loading those blocks one by one and their neighbours later
     * would take many times the reads, so whole regions are loaded, the hottest first.
     */
    enum Heat {
        HOT,
        WARM,
        COOL;

        static final int REGION_BLOCKS = 512;

        static Heat of(int buffered, int cached) {
            return 2 * buffered >= cached ? HOT : 50 * buffered >= cached ? WARM : COOL;
        }
    }

    /** The cluster that a snapshot is of, with its standbys and restored backups. */
    record Origin(long systemIdentifier, int blocksPerFile) {
        static Origin of(DataDirectory data) throws IOException {
            ControlFile control = data.control();
            return new Origin(control.systemIdentifier(), control.blocksPerFile());
        }

        static Origin of(Session session) throws IOException {
            Row row = session.rows(
                            "SELECT system_identifier, blocks_per_segment FROM pg_catalog.pg_control_system(), pg_catalog.pg_control_init()")
                    .getFirst();
            return new Origin(row.whole("system_identifier"), (int) row.whole("blocks_per_segment"));
        }
    }

    static final int FORMAT = 1;

    private static final byte[] MAGIC = "PGAHWARM".getBytes(StandardCharsets.US_ASCII);
    private static final List<Fork> FORKS = List.of(Fork.values());
    private static final int END = 0xFF;
    private static final int MAX_FILES = 10_000_000;

    /** Once unpacked. A few megabytes can unpack to a thousand times as much. */
    private static final long MAX_BITMAP_BYTES = Units.GB;

    private final String name;
    private final InputStream stored;
    private final DataInputStream entries;
    private final int blocksPerFile;
    private final Set<Long> tablespaces = new HashSet<>();
    private int count;
    private long bitmapBytes;
    private @Nullable RelationFile previous;

    /** The source must have been {@linkplain #verify verified}. */
    Snapshot(SnapshotSource source, Origin cluster) throws IOException {
        name = source.name();
        blocksPerFile = cluster.blocksPerFile();
        stored = new BufferedInputStream(source.content().get());
        entries = new DataInputStream(new BufferedInputStream(new InflaterInputStream(stored)));
        try {
            DataInputStream header = new DataInputStream(stored);
            header.skipNBytes(MAGIC.length + Integer.BYTES);
            long identifier = header.readLong();
            if (identifier != cluster.systemIdentifier() || header.readInt() != blocksPerFile) {
                throw new BadInputException(
                        name + " is a snapshot of another cluster (system identifier " + identifier
                                + "), where the same file numbers mean other tables; only a server and its standbys can share one");
            }
        } catch (IOException | BadInputException failure) {
            close();
            throw failure;
        }
    }

    /** {@code content} supplies the entries, in the order of their files. */
    static void write(OutputStream file, Origin cluster, Io.Consumer<Io.Consumer<Entry>> content) throws IOException {
        CheckedOutputStream summed = new CheckedOutputStream(new BufferedOutputStream(file), new CRC32C());
        DataOutputStream outer = new DataOutputStream(summed);
        outer.write(MAGIC);
        outer.writeInt(FORMAT);
        outer.writeLong(cluster.systemIdentifier());
        outer.writeInt(cluster.blocksPerFile());
        DeflaterOutputStream deflating = new DeflaterOutputStream(summed);
        DataOutputStream entries = new DataOutputStream(new BufferedOutputStream(deflating));
        content.accept(entry -> write(entry, entries));
        entries.writeByte(END);
        entries.flush();
        deflating.finish();
        outer.writeInt((int) summed.getChecksum().getValue());
        outer.flush();
    }

    /** Goes through a snapshot that has been {@linkplain #verify verified}. Returns false if {@code taker} did, which stops it. */
    static boolean forEach(SnapshotSource source, Origin cluster, Io.Function<Entry, Boolean> taker)
            throws IOException {
        try (Snapshot snapshot = new Snapshot(source, cluster)) {
            for (Optional<Entry> entry = snapshot.next(); entry.isPresent(); entry = snapshot.next()) {
                if (!taker.apply(entry.get())) {
                    return false;
                }
            }
            return true;
        }
    }

    /** Checks the format and the checksum, so that nothing is done on the word of a damaged file. */
    static void verify(SnapshotSource source) {
        try {
            verifyContent(source);
        } catch (EOFException cutShort) {
            throw damaged(source.name(), "it is cut short");
        } catch (IOException failure) {
            throw InputFiles.unreadable(Path.of(source.name()), failure);
        }
    }

    /** Empty after the last. */
    Optional<Entry> next() throws IOException {
        try {
            int fork = entries.readUnsignedByte();
            if (fork == END) {
                return Optional.empty();
            }
            if (fork >= FORKS.size() || ++count > MAX_FILES) {
                throw damaged(name, "it names an unknown fork, or more than " + Units.number(MAX_FILES) + " files");
            }
            RelationFile file = new RelationFile(readOid(), readOid(), readOid(), FORKS.get(fork), entries.readInt());
            if (file.segment() < 0) {
                throw damaged(name, "it names an impossible file");
            }
            // Within a tablespace the files are written in order, so none can come twice without one that is out of it.
            if (previous != null
                    && (file.tablespace() == previous.tablespace()
                            ? file.compareTo(previous) <= 0
                            : !tablespaces.add(previous.tablespace()) || tablespaces.contains(file.tablespace()))) {
                throw damaged(name, "it names a file twice, or out of order");
            }
            previous = file;
            return Optional.of(new Entry(file, readBlocks(), readBlocks()));
        } catch (EOFException | ZipException broken) {
            throw damaged(name, "its entries break off");
        }
    }

    @Override
    public void close() throws IOException {
        entries.close();
    }

    private static void verifyContent(SnapshotSource source) throws IOException {
        String name = source.name();
        try (CheckedInputStream summed =
                new CheckedInputStream(new BufferedInputStream(source.content().get()), new CRC32C())) {
            DataInputStream file = new DataInputStream(summed);
            if (!Arrays.equals(file.readNBytes(MAGIC.length), MAGIC)) {
                throw new BadInputException(name + " is not a snapshot; make one with pgahead warm save");
            }
            int format = file.readInt();
            if (format != FORMAT) {
                throw new BadInputException(name + " has format " + format + ", and this pgahead reads format " + FORMAT
                        + "; use the version that saved it, or a newer one");
            }
            file.skipNBytes(source.bytes() - MAGIC.length - 2 * Integer.BYTES);
            if ((int) summed.getChecksum().getValue() != file.readInt()) {
                throw damaged(name, "its checksum is wrong");
            }
        }
    }

    private static void write(Entry entry, DataOutputStream out) throws IOException {
        RelationFile file = entry.file();
        out.writeByte(FORKS.indexOf(file.fork()));
        out.writeInt((int) file.tablespace());
        out.writeInt((int) file.database());
        out.writeInt((int) file.fileNumber());
        out.writeInt(file.segment());
        for (BitSet blocks : List.of(entry.cached(), entry.buffered())) {
            byte[] bitmap = blocks.toByteArray();
            out.writeInt(bitmap.length);
            out.write(bitmap);
        }
    }

    private long readOid() throws IOException {
        return Integer.toUnsignedLong(entries.readInt());
    }

    private BitSet readBlocks() throws IOException {
        int bytes = entries.readInt();
        if (bytes < 0 || bytes > Math.ceilDiv(blocksPerFile, Byte.SIZE)) {
            throw damaged(name, "it names more blocks than a file can have");
        }
        bitmapBytes += bytes;
        if (bitmapBytes > MAX_BITMAP_BYTES) {
            throw damaged(
                    name,
                    "it covers more than " + MAX_BITMAP_BYTES * Byte.SIZE * Units.BLOCK_BYTES / Units.GB / 1024
                            + " TB of files");
        }
        byte[] bitmap = new byte[bytes];
        entries.readFully(bitmap);
        return BitSet.valueOf(bitmap);
    }

    private static BadInputException damaged(String name, String how) {
        return new BadInputException(name + " is damaged: " + how + "; nothing was loaded");
    }
}

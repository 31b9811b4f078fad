package pgahead.cli;

import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Set;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/**
 * A program that serves one file through FUSE, on its standard input and output, and answers each read a millisecond late. Any number of
 * reads may wait at once, as on a cloud volume. The numbers and offsets are those of the kernel's fuse.h.
 */
final class SlowFile {
    private static final int GETATTR = 3;
    private static final int OPEN = 14;
    private static final int READ = 15;
    private static final int WRITE = 16;
    private static final int INIT = 26;
    private static final Set<Integer> UNANSWERED = Set.of(2, 36, 42);
    private static final int ENOSYS = 38;
    private static final int REQUEST_HEADER_BYTES = 40;
    private static final int ANSWER_HEADER_BYTES = 16;
    private static final int MOST_WRITE_BYTES = 128 * 1024;
    private static final int ASYNC_READ_AND_DIRECT_IO = 1 | 1 << 15;
    private static final int OPEN_DIRECT = 1;

    private final FileChannel requests = new FileInputStream(FileDescriptor.in).getChannel();
    private final FileChannel answers = new FileOutputStream(FileDescriptor.out).getChannel();
    private final ScheduledExecutorService late = Executors.newSingleThreadScheduledExecutor();
    private final FileChannel content;

    private SlowFile(FileChannel content) {
        this.content = content;
    }

    /** Takes the file with the content, and ends when its mount does. */
    public static void main(String[] arguments) {
        try (FileChannel content =
                FileChannel.open(Path.of(arguments[0]), StandardOpenOption.READ, StandardOpenOption.WRITE)) {
            new SlowFile(content).serve();
        } catch (IOException unmounted) {
            System.exit(0);
        }
    }

    private void serve() throws IOException {
        ByteBuffer request = ByteBuffer.allocateDirect(2 * MOST_WRITE_BYTES).order(ByteOrder.nativeOrder());
        while (requests.read(request.clear()) > 0) {
            int operation = request.flip().getInt(4);
            long id = request.getLong(8);
            switch (operation) {
                case INIT ->
                    send(
                            id,
                            0,
                            answer(64)
                                    .putInt(7)
                                    .putInt(23)
                                    .putInt(0)
                                    .putInt(ASYNC_READ_AND_DIRECT_IO)
                                    .putShort((short) 256)
                                    .putShort((short) 256)
                                    .putInt(MOST_WRITE_BYTES));
                case GETATTR ->
                    send(
                            id,
                            0,
                            answer(104)
                                    .putLong(3600)
                                    .putLong(32, 1)
                                    .putLong(40, content.size())
                                    .putInt(92, 0100600)
                                    .putInt(96, 1));
                case OPEN -> send(id, 0, answer(16).putLong(0).putInt(OPEN_DIRECT));
                case READ -> {
                    ByteBuffer data = answer(request.getInt(REQUEST_HEADER_BYTES + 16));
                    content.read(data, request.getLong(REQUEST_HEADER_BYTES + 8));
                    var _ = late.schedule(() -> send(id, 0, data), 1, TimeUnit.MILLISECONDS);
                }
                case WRITE ->
                    send(
                            id,
                            0,
                            answer(8)
                                    .putInt(content.write(
                                            request.position(2 * REQUEST_HEADER_BYTES),
                                            request.getLong(REQUEST_HEADER_BYTES + 8))));
                default -> {
                    if (!UNANSWERED.contains(operation)) {
                        send(id, ENOSYS, answer(0));
                    }
                }
            }
        }
    }

    private static ByteBuffer answer(int bodyBytes) {
        return ByteBuffer.allocate(ANSWER_HEADER_BYTES + bodyBytes)
                .order(ByteOrder.nativeOrder())
                .position(ANSWER_HEADER_BYTES);
    }

    private int send(long id, int error, ByteBuffer answer) throws IOException {
        return answers.write(
                answer.clear().putInt(0, answer.capacity()).putInt(4, -error).putLong(8, id));
    }
}

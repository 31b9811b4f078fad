package pgahead.wal;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** A stretch of history, from {@code beginLsn} up to {@code endLsn}, whose segments carry this id in their names. */
record Timeline(long id, long beginLsn, long endLsn) {
    static final long OPEN = -1;

    private static final int MAX_HISTORY_BYTES = 1 << 20;

    /** A timeline and its ancestors, newest first, from its history file. */
    static List<Timeline> lineage(long id, Path historyFile, List<Compression> compressions) throws IOException {
        byte[] bytes = new byte[MAX_HISTORY_BYTES + 1];
        int count;
        try (LogFile file = new LogFile(historyFile, compressions)) {
            count = file.read(0, bytes, bytes.length);
        }
        if (count > MAX_HISTORY_BYTES) {
            throw new WalException(historyFile + " is larger than the limit of 1 MB for a timeline history");
        }
        List<Timeline> oldestFirst = new ArrayList<>();
        long beginLsn = 0;
        long lastId = 0;
        // People do edit these files, to add a comment.
        String text = new String(bytes, 0, count, StandardCharsets.UTF_8).replace("\uFEFF", "");
        List<String> lines = text.lines().map(String::strip).toList();
        for (int index = 0; index < lines.size(); index++) {
            String line = lines.get(index);
            if (line.isEmpty() || line.startsWith("#")) {
                continue;
            }
            if (!line.matches("\\d{1,10}\\s+\\p{XDigit}{1,8}/\\p{XDigit}{1,8}(\\s.*)?")) {
                throw new WalException(historyFile + ":" + (index + 1) + " is not a timeline and an LSN");
            }
            String[] fields = line.split("\\s+", 3);
            Timeline ancestor = new Timeline(Long.parseLong(fields[0]), beginLsn, Lsn.parse(fields[1]));
            if (ancestor.id <= lastId || ancestor.id >= id) {
                throw new WalException(historyFile + ":" + (index + 1) + " names a timeline out of order");
            }
            oldestFirst.add(ancestor);
            beginLsn = ancestor.endLsn;
            lastId = ancestor.id;
        }
        oldestFirst.add(new Timeline(id, beginLsn, OPEN));
        return List.copyOf(oldestFirst.reversed());
    }
}

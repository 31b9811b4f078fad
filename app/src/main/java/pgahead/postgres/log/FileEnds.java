package pgahead.postgres.log;

import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;

/**
 * Holds back the entries with which files end. A log that was rotated or split in the middle of one goes on in another file,
 * and names do not tell which, so such an entry is left out if any other file begins with the rest of one of the same process.
 */
final class FileEnds {
    /** One file's part. */
    final class OfFile {
        void beginsInEntryOf(String process) {
            if (beginners.size() < MAX_PROCESSES) {
                beginners.merge(process, this, (first, _) -> first == this ? this : several);
            }
        }

        void endsWith(String process, int characters, Runnable delivery) {
            held.addLast(new Held(this, process, characters + CHARACTERS_FOR_OBJECTS, delivery));
            heldCharacters += held.getLast().characters;
            while (heldCharacters > MAX_HELD_CHARACTERS) {
                release(held.removeFirst());
            }
        }
    }

    private record Held(OfFile file, String process, int characters, Runnable delivery) {}

    /** For lines that name none. */
    static final String ANY_PROCESS = "";

    private static final int MAX_PROCESSES = 100_000;
    private static final int MAX_HELD_CHARACTERS = 8 * LogFormat.MAX_CHARACTERS;
    private static final int CHARACTERS_FOR_OBJECTS = 300;

    private final LogTally tally;
    private final OfFile several = new OfFile();
    private final Map<String, OfFile> beginners = new HashMap<>();
    private final ArrayDeque<Held> held = new ArrayDeque<>();
    private long heldCharacters;

    FileEnds(LogTally tally) {
        this.tally = tally;
    }

    OfFile nextFile() {
        return new OfFile();
    }

    void finish() {
        while (!held.isEmpty()) {
            release(held.removeFirst());
        }
    }

    private void release(Held entry) {
        heldCharacters -= entry.characters;
        if (beginners.getOrDefault(entry.process, entry.file) == entry.file
                && beginners.getOrDefault(ANY_PROCESS, entry.file) == entry.file) {
            entry.delivery.run();
        } else {
            tally.damaged++;
        }
    }
}

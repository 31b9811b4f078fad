package pgahead.postgres.log;

import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/**
 * One of the server's messages, put back as it would have gone to stderr. The server sends each line as a chunk, and a long line
 * as several, split before a blank. The daemon may then write tabs and line ends as {@code #011} and {@code #012}, as rsyslog
 * does, or tabs as eight blanks, as journalctl does. Where a chunk can be read in two ways, the message is not whole.
 */
final class SyslogMessage {
    /** PG_SYSLOG_LIMIT. */
    private static final int CHUNK_BYTES = 900;
    /** A last chunk that is so nearly full has more likely lost its sequel than ended there. */
    private static final int NEARLY_FULL_BYTES = CHUNK_BYTES - 30;
    /** A chunk stops short of the limit rather than split a character. */
    private static final int CHARACTER_BYTES = 4;
    /** Where daemons cut a message by default, with a header of unknown length. */
    private static final int[] DAEMON_LIMIT_BYTES = {1024, 2048, 4096, 8096, 8192, 65_536};

    private static final int HEADER_BYTES = 80;
    static final String JOURNAL_TAB = " ".repeat(8);

    /** -1 without {@code syslog_sequence_numbers}. */
    final long sequence;

    private final List<StringBuilder> lines = new ArrayList<>();
    private int characters;
    private int lastChunk;
    private int lastChunkBytes;
    private boolean whole = true;
    private boolean inString;

    SyslogMessage(long sequence) {
        this.sequence = sequence;
    }

    /** The number is 0 for text that the server did not split. */
    void add(int chunk, String text) {
        characters += text.length();
        whole &= characters <= LogFormat.MAX_CHARACTERS;
        if (!whole) {
            characters -= text.length();
        } else if (chunk == 0) {
            addUnsplit(text);
        } else {
            whole = chunk == 1 || chunk == lastChunk + 1;
            addChunk(chunk == 1, text);
        }
        lastChunk = chunk;
    }

    void damage() {
        whole = false;
    }

    int characters() {
        return characters;
    }

    boolean isWhole() {
        return whole
                && (lastChunkBytes < NEARLY_FULL_BYTES
                        || endsInField()
                        || lastLine().endsWith(";"));
    }

    /** Whether a line such as the parameters' follows its text, which then cannot have lost its end. */
    boolean endsInField() {
        return lines.stream()
                .skip(1)
                .anyMatch(line -> !line.isEmpty()
                        && line.charAt(0) != '\t'
                        && Severity.englishIn(line.toString()).isPresent());
    }

    List<String> lines() {
        return lines.stream().map(StringBuilder::toString).toList();
    }

    private String lastLine() {
        return lines.getLast().toString();
    }

    private void addChunk(boolean first, String text) {
        String plain = unescaped(text);
        boolean mayBeRestOfLine = !first && lastChunkBytes + bytes(firstWord(plain)) >= CHUNK_BYTES - CHARACTER_BYTES;
        if (first || Severity.englishIn(plain).filter(Severity::isOfField).isPresent()) {
            lines.add(new StringBuilder(plain));
        } else if (plain.startsWith("\t") || plain.isEmpty()) {
            whole &= !mayBeRestOfLine;
            // The journal drops the blanks at a chunk's end, and with them the tab of an empty line.
            lines.add(new StringBuilder(plain.isEmpty() ? "\t" : plain));
        } else if (mayBeRestOfLine && !lines.isEmpty()) {
            // The server leaves no blank at the end of a chunk that it split within a word.
            whole &= plain.startsWith(" ") || !lastLine().endsWith(" ");
            lines.getLast().append(plain);
        } else {
            whole = false;
        }
        lastChunkBytes = bytes(plain);
    }

    /** The server follows each line end by a tab or by a field, so any other {@code #012} is the statement's own. */
    private void addUnsplit(String text) {
        int size = bytes(text);
        whole &= IntStream.of(DAEMON_LIMIT_BYTES).noneMatch(limit -> size <= limit && size > limit - HEADER_BYTES);
        List<String> parts = List.of(text.split("#012", -1));
        for (int index = 0; index < parts.size(); index++) {
            String part = parts.get(index);
            if (index == 0
                    || part.startsWith("#011")
                    || Severity.englishIn(part).isPresent()) {
                lines.add(new StringBuilder(unescaped(part)));
            } else if (index < parts.size() - 1 || !part.isEmpty()) {
                lines.getLast().append(unescaped("#012" + part));
            }
        }
        lastChunkBytes = 0;
    }

    /** Daemons do not escape the {@code #} itself, so in the middle of a string, {@code #011} may as well be the value's own. */
    private String unescaped(String text) {
        boolean indented = text.startsWith(JOURNAL_TAB);
        StringBuilder plain = new StringBuilder(indented ? "\t" : "");
        boolean inIndent = true;
        boolean inComment = false;
        for (int at = indented ? JOURNAL_TAB.length() : 0; at < text.length(); ) {
            char next = text.charAt(at);
            boolean isEscape = next == '#' && (text.startsWith("#011", at) || text.startsWith("#015", at));
            if (isEscape) {
                whole &= inIndent || !inString;
                plain.append(text.startsWith("#011", at) ? '\t' : '\r');
            } else {
                inIndent = false;
                inComment |= !inString && text.startsWith("--", at);
                inString ^= next == '\'' && !inComment;
                plain.append(next);
            }
            at += isEscape ? "#011".length() : 1;
        }
        return plain.toString();
    }

    /** With the one blank before it. */
    private static String firstWord(String text) {
        int end = Math.min(1, text.length());
        while (end < text.length() && !Character.isWhitespace(text.charAt(end))) {
            end++;
        }
        return text.substring(0, end);
    }

    private static int bytes(String text) {
        return text.getBytes(StandardCharsets.UTF_8).length;
    }
}

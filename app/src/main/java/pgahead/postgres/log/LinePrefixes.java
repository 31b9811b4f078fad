package pgahead.postgres.log;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import pgahead.postgres.log.LoggedStatement.Sender;
import pgahead.util.Caches;

/**
 * Finds the database and the role in the prefixes of one file: by the server's {@code log_line_prefix} where that fits, else by a
 * label such as {@code db=}, else by {@code role@database}, else by a word that is the name of a database.
 */
final class LinePrefixes {
    private static final String NAME = "[^\\s,;:=@/|\"'\\[\\](){}<>]+";
    private static final String VALUE = "\\s?[=:]\\s?[\"']?(" + NAME + "(?:@" + NAME + ")?)";
    private static final Pattern DATABASE =
            Pattern.compile("(?i)(?<![\\w.-])(?:db|db_?name|database|database_?name|datname|d)" + VALUE);
    private static final Pattern ROLE =
            Pattern.compile("(?i)(?<![\\w.-])(?:user|user_?name|usename|usr|role|u)" + VALUE);
    /** A role's name may have an {@code @} of its own. After a client's address, a slash leads to the database. */
    private static final Pattern ROLE_AT_DATABASE = Pattern.compile("(?<![^\\s,;:=/|\"'\\[\\](){}<>])(" + NAME + "(?:@"
            + NAME + ")?)@(?:(?:\\[local]|[\\d.:]{7,}(?:\\(\\d+\\))?)/)?(?![\\d.]{7})(" + NAME + ")");

    private static final String TIME = "\\d{4}-\\d\\d-\\d\\d \\d\\d:\\d\\d:\\d\\d(?:\\.\\d+)? [A-Z+\\-\\d]+";
    private static final Pattern LEADING_TIME = Pattern.compile(TIME + "(?!\\w)");
    private static final Pattern NO_NAMES = Pattern.compile(TIME + "|\\[(?:local|unknown)]|\\w+=\\S*");

    /** A process id in brackets or behind a label, or what {@code %c} writes. */
    private static final Pattern SESSION =
            Pattern.compile("(?<=\\[|pid=)\\d{1,10}(?![\\d.:])|(?<![\\w.])[0-9a-f]{8}\\.[0-9a-f]{1,8}(?![\\w.])");

    private static final Pattern WORD = Pattern.compile(NAME);
    private static final Pattern IN_BRACKETS = Pattern.compile("\\[(?=\\p{L})(" + NAME + ")]");
    private static final Pattern ESCAPE = Pattern.compile("%(-?\\d+)?(.)|[^%]+");
    /** Far more than all of the escapes together make. */
    private static final int MAX_CHARACTERS = 600;

    private static final int RECENT_PREFIXES = 1000;

    private final TargetDatabase target;
    private final Optional<Pattern> serversForm;
    private final boolean serversHasDatabase;
    private final boolean serversHasRole;
    private final Map<String, Optional<Sender>> recent = Caches.ofAtMost(RECENT_PREFIXES);
    private boolean namesDatabases;

    /** The head of the file shows whether its prefixes name databases, before the first is asked about. */
    LinePrefixes(TargetDatabase target, String head) {
        this.target = target;
        Optional<String> form = target.linePrefix().map(prefix -> formOf(prefix, target.name()));
        serversForm = form.map(Pattern::compile);
        serversHasDatabase = form.filter(text -> text.contains("(?<database>")).isPresent();
        serversHasRole = form.filter(text -> text.contains("(?<role>")).isPresent();
        head.lines()
                .filter(line -> !line.startsWith("\t") && TextLog.headerOf(line).isEmpty())
                .forEach(line -> Severity.englishIn(line)
                        .filter(severity -> LogMessages.holdsStatement(line.substring(severity.textStart())))
                        .ifPresent(severity -> senderOf(line.substring(0, severity.start()))));
    }

    /** Empty if it cannot be told which database it names, or if it names none though others in the file do. */
    Optional<Sender> senderOf(String prefix) {
        Optional<Sender> sender = prefix.length() > MAX_CHARACTERS ? Optional.empty() : find(prefix);
        namesDatabases |= sender.flatMap(Sender::database).isPresent();
        return sender.filter(found -> found.database().isPresent() || !namesDatabases)
                .map(found -> found.in(sessionIn(prefix)));
    }

    private Optional<String> sessionIn(String prefix) {
        return Optional.of(SESSION.matcher(prefix))
                .filter(Matcher::find)
                .map(Matcher::group)
                .or(() -> serversForm
                        .filter(form -> form.pattern().contains("(?<session>"))
                        .map(form -> form.matcher(prefix))
                        .filter(Matcher::matches)
                        .map(found -> found.group("session")));
    }

    private Optional<Sender> find(String prefix) {
        Optional<Matcher> asServer =
                serversForm.map(form -> form.matcher(prefix)).filter(Matcher::matches);
        Optional<String> role = asServer.filter(_ -> serversHasRole).map(found -> found.group("role"));
        if (asServer.isPresent() && serversHasDatabase) {
            return Optional.of(new Sender(Optional.of(asServer.get().group("database")), role));
        }
        // Searching is dear, and but for its time, a session's prefix seldom changes.
        Matcher time = LEADING_TIME.matcher(prefix);
        String rest = time.lookingAt() ? prefix.substring(time.end()) : prefix;
        return recent.computeIfAbsent(rest, _ -> search(rest, role, asServer.isPresent()));
    }

    private Optional<Sender> search(String prefix, Optional<String> serversRole, boolean isServersForm) {
        Optional<String> role = serversRole.or(() -> labelled(ROLE, prefix));
        Optional<String> database = labelled(DATABASE, prefix);
        if (database.isPresent()) {
            return Optional.of(new Sender(database, role));
        }
        Matcher pair = ROLE_AT_DATABASE.matcher(prefix);
        if (serversRole.isEmpty() && prefix.indexOf('@') >= 0 && pair.find()) {
            return Optional.of(new Sender(Optional.of(pair.group(2)), Optional.of(pair.group(1))));
        }
        return isServersForm ? Optional.of(new Sender(Optional.empty(), role)) : byWords(prefix, role);
    }

    private Optional<Sender> byWords(String prefix, Optional<String> role) {
        String unlabelled = NO_NAMES.matcher(prefix).replaceAll(" ");
        List<String> named = WORD.matcher(unlabelled)
                .results()
                .map(MatchResult::group)
                .filter(word ->
                        target.databases().contains(word) || target.name().equals(Optional.of(word)))
                .distinct()
                .toList();
        // As in "postgres shop", where the first is the role.
        List<String> databases = named.size() < 2
                ? named
                : named.stream().filter(word -> !target.roles().contains(word)).toList();
        if (!named.isEmpty()) {
            return Optional.of(databases)
                    .filter(one -> one.size() == 1)
                    .map(one -> new Sender(Optional.of(one.getFirst()), role));
        }
        List<String> bracketed = IN_BRACKETS
                .matcher(unlabelled)
                .results()
                .map(found -> found.group(1))
                .filter(word -> !target.roles().contains(word))
                .toList();
        return Optional.of(new Sender(bracketed.stream().findFirst().filter(_ -> bracketed.size() == 1), role));
    }

    private static Optional<String> labelled(Pattern label, String prefix) {
        return Optional.of(prefix)
                .filter(text -> text.indexOf('=') >= 0 || text.indexOf(':') >= 0)
                .map(label::matcher)
                .filter(Matcher::find)
                .map(found -> found.group(1));
    }

    /** The target's name is tried first, since it may hold what would end another. */
    private static String formOf(String linePrefix, Optional<String> database) {
        StringBuilder form = new StringBuilder();
        ESCAPE.matcher(linePrefix).results().forEach(part -> {
            String padding = part.group(1) == null ? "" : " *";
            String field = switch (String.valueOf(part.group(2))) {
                case "null" -> Pattern.quote(part.group());
                case "%" -> "%";
                case "m", "t", "s" -> TIME;
                case "p" -> group(form, "session", Stream.empty(), "\\d*");
                case "l", "x", "P", "Q", "n" -> "[-\\d.]*";
                case "d" -> group(form, "database", database.stream(), "[^\\s@=,]+?");
                case "u" -> group(form, "role", Stream.empty(), "[^\\s=,]+?|[^@=,]+?");
                case "a", "i", "b" -> ".*?";
                case "r", "h", "L", "c", "v", "e" -> "\\S*?";
                default -> "";
            };
            form.append(padding).append(field).append(padding);
        });
        return form.toString();
    }

    private static String group(StringBuilder form, String name, Stream<String> likeliest, String others) {
        String opening = "(?<" + name + ">";
        return (form.indexOf(opening) < 0 ? opening : "(?:")
                + likeliest.map(known -> Pattern.quote(known) + "|").findFirst().orElse("")
                + others + ")";
    }
}

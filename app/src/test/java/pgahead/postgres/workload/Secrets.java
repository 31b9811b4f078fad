package pgahead.postgres.workload;

import java.util.List;
import java.util.Random;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Statements that carry secrets in every form, for tests that none is shown. */
public final class Secrets {
    /** Matches the start of any of them, in any letter case, so that a part of one is found too. */
    public static final Pattern ANY = Pattern.compile("(?i)qzx|7391|1011011101|c0ffee");

    private static final String WORD = "qzxSecret";
    /** What would end a literal of some other kind. */
    private static final List<String> AWKWARD =
            List.of(" ", "'", "\\", "\"", "$$", "$", "--", "/*", "*/", ";", "\n", " FROM ", ")", "é", "\u2003");

    private static final List<String> NUMBERS =
            List.of("73917391", "-7391", "7391.7391", ".7391", "7391.", "7391e-7", "1.7391E+3");
    /** From 16 on. */
    private static final List<String> NEWER_NUMBERS = List.of("0xC0FFEE", "0b1011011101", "7391_7391");

    private Secrets() {}

    /** An expression that the server accepts, with {@code standard_conforming_strings} on or else off. */
    public static String expression(Random random, boolean standard) {
        String text = text(random);
        String escaped = text.replace("\\", "\\\\").replace("'", "\\'");
        String plain = standard ? text.replace("'", "''") : escaped;
        String lineComment = "-- " + text.replace("\n", " ") + "\n";
        return pick(
                random,
                List.of(
                        "'" + plain + "'",
                        "'" + plain + "'\n'" + plain + "'",
                        "N'" + plain + "'",
                        "text '" + plain + "'",
                        "E'" + escaped + "'",
                        "e'" + escaped + "'\n  '" + escaped + "'",
                        "E'a' " + lineComment + "'" + escaped + "'",
                        "$tag$" + text + "$tag$",
                        "$qzx$" + text + "$qzx$",
                        "$$" + text.replace("$", "") + "$$",
                        standard ? "U&'" + text.replace("'", "''") + "' UESCAPE '!'" : "''",
                        "B'1011011101'",
                        "x'C0FFEE'",
                        pick(random, NUMBERS),
                        pick(random, NEWER_NUMBERS),
                        "ARRAY[7391, 73917]",
                        "1 /* " + text.replace("/*", "").replace("*/", "") + " /* " + WORD + " */ " + WORD + " */",
                        "1 " + lineComment));
    }

    /** On a table {@code t (k int, note text)}. */
    public static String query(Random random, boolean standard) {
        return "SELECT count(*) FROM t WHERE note <> (" + expression(random, standard) + ")::text AND note <> ("
                + expression(random, standard) + ")::text";
    }

    /** Not all of them would be accepted. */
    public static String statement(Random random, boolean standard) {
        String value = pick(
                random,
                List.of(
                        WORD,
                        "\"" + text(random).replace("\"", "\"\"") + "\"",
                        "U&\"" + WORD + "\"",
                        expression(random, standard)));
        String literal = expression(random, standard);
        return pick(
                        random,
                        List.of(
                                "SET app.jwt = @",
                                "set local app.jwt to @, @",
                                "SET ROLE @",
                                "SET SESSION AUTHORIZATION @",
                                "ALTER ROLE app SET app.key = @",
                                "ALTER USER @ PASSWORD #",
                                "ALTER DATABASE shop SET app.key TO @",
                                "ALTER SYSTEM SET primary_conninfo = @",
                                "ALTER TABLE t SET (fillfactor = @)",
                                "ALTER TABLE t ALTER note SET DEFAULT #",
                                "CREATE USER MAPPING FOR app SERVER s OPTIONS (password #)",
                                "CREATE SUBSCRIPTION s CONNECTION # PUBLICATION @",
                                "CREATE FUNCTION f() RETURNS int SET app.key = @ AS # LANGUAGE sql",
                                "CREATE FUNCTION f() RETURNS int BEGIN ATOMIC SELECT #; RETURN #; END",
                                "CREATE TABLE u WITH (fillfactor = @) AS SELECT #",
                                "CREATE INDEX ON t (k) WITH (buffering = @) WHERE note = #",
                                "CREATE TYPE kind AS ENUM (#)",
                                "COPY t FROM PROGRAM # WITH (NULL @)",
                                "COPY (SELECT #) TO STDOUT (DELIMITER @)",
                                "VACUUM (INDEX_CLEANUP @) t",
                                "EXPLAIN (FORMAT @) SELECT #",
                                "EXPLAIN EXECUTE @(#)",
                                "DECLARE @ CURSOR FOR SELECT #",
                                "FETCH 7391 FROM @",
                                "PREPARE TRANSACTION #",
                                "SAVEPOINT @",
                                "NOTIFY @, #",
                                "COMMENT ON TABLE t IS #",
                                "DO $body$ BEGIN PERFORM #; SET app.key = @; END $body$",
                                "CALL p(#)",
                                "INSERT INTO t VALUES (#, #)",
                                "UPDATE t SET note = # WHERE k = #",
                                "SELECT * FROM t WHERE note = 'O'qzx Secret'",
                                "@",
                                "SELECT #; SET app.key = @; SELECT #"))
                .chars()
                .mapToObj(next -> next == '@' ? value : next == '#' ? literal : Character.toString(next))
                .reduce("", String::concat);
    }

    private static String text(Random random) {
        return IntStream.range(0, random.nextInt(4))
                        .mapToObj(_ -> pick(random, AWKWARD) + WORD)
                        .reduce(WORD, String::concat)
                + pick(random, List.of("", "\\", "'"));
    }

    private static String pick(Random random, List<String> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}

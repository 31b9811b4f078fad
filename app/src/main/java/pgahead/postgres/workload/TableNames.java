package pgahead.postgres.workload;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import pgahead.postgres.client.SqlLexer;
import pgahead.postgres.client.SqlLexer.Token;

/** The names that stand where a statement has tables, and so not those of columns.  */
public final class TableNames {
    public record Name(Optional<String> schema, String table) {}

    private static final Set<String> BEFORE_TABLE =
            Set.of("from", "join", "update", "into", "table", "copy", "vacuum", "analyze", "analyse", "cluster");
    private static final Set<String> IN_BETWEEN = Set.of("only", "lateral", "verbose", "full", "freeze");
    private static final Set<String> AFTER_TABLES = Set.of("""
            select where group having window order limit offset fetch for
            union intersect except returning set values with""".split("\\s", -1));

    private TableNames() {}

    /** A table that is named twice is there twice. */
    public static List<Name> in(String sql) {
        List<Token> tokens = SqlLexer.tokens(sql);
        List<Name> names = new ArrayList<>();
        // By the depth of parentheses: whether a comma there leads to another table, and whether a FROM does.
        BitSet inList = new BitSet();
        BitSet inQuery = new BitSet();
        inQuery.set(0);
        int depth = 0;
        boolean expected = false;
        for (int at = 0; at < tokens.size(); at++) {
            Token token = tokens.get(at);
            String word = token.kind() == SqlLexer.Kind.WORD ? token.name() : "";
            if (token.is("(")) {
                depth++;
                inList.set(depth, expected);
                inQuery.set(depth, expected);
            } else if (token.is(")") || token.is(";")) {
                inList.clear(depth);
                depth = Math.max(0, depth - 1);
                expected = false;
            } else if (token.is(",")) {
                expected = inList.get(depth);
            } else if (BEFORE_TABLE.contains(word) || (word.equals("using") && !isAt(tokens, at + 1, "("))) {
                // Not as in extract(year FROM day), IS DISTINCT FROM and FOR UPDATE.
                expected = (inQuery.get(depth) || !word.equals("from"))
                        && !isAt(tokens, at - 1, "distinct")
                        && !isAt(tokens, at - 1, "for")
                        && !isAt(tokens, at - 1, "key");
                inList.set(depth, inList.get(depth) || expected);
                inQuery.set(depth, inQuery.get(depth) || expected);
            } else if (AFTER_TABLES.contains(word) || word.equals("delete")) {
                inList.clear(depth);
                inQuery.set(depth, inQuery.get(depth) || word.equals("select") || word.equals("delete"));
                expected = false;
            } else if (expected && token.isName() && !IN_BETWEEN.contains(word)) {
                names.add(nameAt(tokens, at));
                expected = false;
            } else {
                expected &= token.isName();
            }
        }
        return names;
    }

    private static Name nameAt(List<Token> tokens, int first) {
        int last = first;
        while (isAt(tokens, last + 1, ".")
                && last + 2 < tokens.size()
                && tokens.get(last + 2).isName()) {
            last += 2;
        }
        return new Name(
                last > first ? Optional.of(tokens.get(last - 2).name()) : Optional.empty(),
                tokens.get(last).name());
    }

    private static boolean isAt(List<Token> tokens, int at, String word) {
        return at >= 0 && at < tokens.size() && tokens.get(at).is(word);
    }
}

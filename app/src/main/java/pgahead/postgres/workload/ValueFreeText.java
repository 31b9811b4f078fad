package pgahead.postgres.workload;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import pgahead.postgres.client.SqlLexer.Kind;
import pgahead.postgres.client.SqlLexer.Token;

/**
 * The part of a statement that a result may hold. In a query every value is a literal, so all its other tokens are kept. In a
 * utility statement a value may be a bare or quoted name, so nothing is kept but known keywords, the table that it works on,
 * and a query that it holds.
 */
final class ValueFreeText {
    private static final String OMISSION = "...";

    /** What autovacuum shows is written by the server, from names alone. */
    private static final Set<String> QUERIES =
            words("select with values table insert update delete merge call autovacuum");

    private static final Set<String> KEYWORDS = words("""
            abort access aggregate all alter analyse analyze base_backup begin buffers cast chain check checkpoint close cluster
            collation column comment commit committed concurrently constraint constraints copy create create_replication_slot
            database deallocate declare default discard do domain drop end event exclusive execute exists explain extension fetch
            foreign freeze full function global grant group if import index isolation label language level listen load local
            lock mapping materialized move not notify on only operator or owned policy prepare prepared privileges procedure
            publication read reassign recursive refresh reindex release repack repeatable replace reset revoke role rollback
            routine rule savepoint schema security sequence serializable server session set show start start_replication
            statistics subscription system table tablespace temp temporary transaction trigger truncate type unique unlisten
            unlogged user vacuum verbose view work write""");

    /** Their first name is that of a table or an index. */
    private static final Set<String> ON_RELATIONS =
            words("vacuum analyze analyse cluster repack reindex truncate lock copy refresh");

    private static final Set<String> DEFINITIONS = words("create alter drop");
    private static final Set<String> RELATIONS = words("table index view");
    /** They may lead to a query, by AS or FOR. */
    private static final Set<String> HOLDERS = words("create declare prepare");

    private final List<Token> kept = new ArrayList<>();
    private final StringBuilder text = new StringBuilder();
    private int lastPlaceholder;
    private int shownTo = -1;

    /** Placeholders for its constants are numbered on from its own. */
    ValueFreeText(List<Token> tokens, int parameterCount) {
        lastPlaceholder = parameterCount;
        List<Token> certain = tokens.subList(0, countCertain(tokens));
        int start = 0;
        for (int index = 0; index < certain.size(); index++) {
            if (certain.get(index).is(";")) {
                showStatement(certain.subList(start, index));
                keep(certain.get(index));
                start = index + 1;
            }
        }
        showStatement(certain.subList(start, certain.size()));
        if (certain.size() < tokens.size()) {
            omit();
        }
    }

    /** On one line, and without comments. */
    String text() {
        return text.toString();
    }

    /** Those of the statement's tokens that the text shows. */
    List<Token> tokens() {
        return kept;
    }

    static boolean beginsQuery(Token token) {
        return token.is("(") || isIn(token, QUERIES);
    }

    /** Up to the first token after which it cannot be told what is inside a literal. */
    private static int countCertain(List<Token> tokens) {
        for (int index = 0; index + 1 < tokens.size(); index++) {
            Token token = tokens.get(index);
            Token next = tokens.get(index + 1);
            // As in 'O'Brien', and in a dollar quote's tag that was cut.
            boolean runsIntoWord =
                    (token.kind() == Kind.STRING || token.is("$")) && next.isName() && next.start() == token.end();
            if (runsIntoWord || token.kind() == Kind.BACKSLASH || token.mayEndElsewhere()) {
                return index + 1;
            }
        }
        return tokens.size();
    }

    private void showStatement(List<Token> statement) {
        if (statement.isEmpty() || beginsQuery(statement.getFirst())) {
            showQuery(statement);
            return;
        }
        int at = 0;
        while (at < statement.size() && isKeywordAt(statement, at)) {
            keep(statement.get(at++));
            if (at == 1
                    && at < statement.size()
                    && statement.get(at).is("(")
                    && !statement.getFirst().is("copy")) {
                at = showOptions(statement, at);
            }
        }
        List<Token> lead = statement.subList(0, at);
        List<Token> rest = statement.subList(at, statement.size());
        if (rest.isEmpty()) {
            return;
        }
        Token verb = statement.getFirst();
        if (verb.is("explain")) {
            if (beginsQuery(rest.getFirst())) {
                showQuery(rest);
            } else {
                omit();
            }
        } else if (verb.is("copy") && rest.getFirst().is("(")) {
            int end = endOfParentheses(rest, 0);
            showQuery(rest.subList(0, end));
            omit();
        } else {
            boolean onRelation = isIn(verb, ON_RELATIONS)
                    || (isIn(verb, DEFINITIONS) && lead.stream().anyMatch(word -> isIn(word, RELATIONS)));
            showTail(verb, rest, onRelation ? showRelation(verb, rest) : 0);
        }
    }

    /** SET's keywords end where the setting's name may begin, since one of them could be its value. */
    private static boolean isKeywordAt(List<Token> statement, int at) {
        boolean qualifies = at + 1 < statement.size() && statement.get(at + 1).is(".");
        return isIn(statement.get(at), KEYWORDS)
                && !qualifies
                && (at < 2
                        || !(statement.get(at - 1).is("role")
                                || statement.get(at - 1).is("user")));
    }

    private int showOptions(List<Token> statement, int opening) {
        int end = endOfParentheses(statement, opening);
        for (Token token : statement.subList(opening, end)) {
            if (token.is("(") || token.is(")") || token.is(",") || isIn(token, KEYWORDS)) {
                keep(token);
            } else {
                omit();
            }
        }
        return end;
    }

    /** Returns how many tokens it took. A new index is followed by its table. */
    private int showRelation(Token verb, List<Token> rest) {
        int at = showName(rest, 0);
        if (verb.is("create") && at < rest.size() && rest.get(at).is("on")) {
            keep(rest.get(at++));
            if (at < rest.size() && rest.get(at).is("only")) {
                keep(rest.get(at++));
            }
            at = showName(rest, at);
        }
        return at;
    }

    private int showName(List<Token> tokens, int start) {
        int at = start;
        while (at < tokens.size()
                && ((at - start) % 2 == 0
                        ? tokens.get(at).isName()
                        : tokens.get(at).is("."))) {
            keep(tokens.get(at++));
        }
        return at;
    }

    /** Only a SELECT counts as a query here: no name can be that word, and nothing that holds values follows the query. */
    private void showTail(Token verb, List<Token> rest, int start) {
        for (int at = start; at < rest.size(); at++) {
            Token token = rest.get(at);
            if (isIn(verb, HOLDERS)
                    && (token.is("as") || token.is("for"))
                    && at + 1 < rest.size()
                    && (rest.get(at + 1).is("select") || rest.get(at + 1).is("with"))) {
                showQuery(rest.subList(at, rest.size()));
                return;
            }
            omit();
        }
    }

    private void showQuery(List<Token> query) {
        for (int index = 0; index < query.size(); index++) {
            Token token = query.get(index);
            boolean isConstant = switch (token.kind()) {
                case NUMBER, STRING, UNCLOSED, BACKSLASH -> true;
                case WORD -> (token.is("true") || token.is("false")) && !followsIs(query, index);
                default -> token.is("$");
            };
            if (isConstant) {
                append(token, "$" + ++lastPlaceholder);
            } else {
                keep(token);
            }
        }
    }

    private static boolean followsIs(List<Token> query, int index) {
        return (index > 0 && query.get(index - 1).is("is"))
                || (index > 1
                        && query.get(index - 1).is("not")
                        && query.get(index - 2).is("is"));
    }

    private void keep(Token token) {
        kept.add(token);
        append(token, token.text());
    }

    private void append(Token token, String shown) {
        boolean apart = token.start() > shownTo && !text.isEmpty() && !(endsInOmission() && shown.matches("[;,)]"));
        text.append(apart ? " " : "").append(shown);
        shownTo = token.end();
    }

    private void omit() {
        if (!endsInOmission()) {
            text.append(text.isEmpty() || text.charAt(text.length() - 1) == '(' ? "" : " ")
                    .append(OMISSION);
        }
    }

    private boolean endsInOmission() {
        return text.indexOf(OMISSION, text.length() - OMISSION.length()) >= 0;
    }

    private static int endOfParentheses(List<Token> tokens, int opening) {
        int at = opening;
        int depth = 0;
        do {
            depth += tokens.get(at).is("(") ? 1 : tokens.get(at).is(")") ? -1 : 0;
            at++;
        } while (depth > 0 && at < tokens.size());
        return at;
    }

    private static boolean isIn(Token token, Set<String> keywords) {
        return token.kind() == Kind.WORD && keywords.contains(token.name());
    }

    private static Set<String> words(String text) {
        return Set.of(text.split("\\s", -1));
    }
}

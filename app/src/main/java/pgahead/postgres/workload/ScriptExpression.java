package pgahead.postgres.workload;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;
import pgahead.postgres.client.SqlLexer;
import pgahead.postgres.client.SqlLexer.Kind;
import pgahead.postgres.client.SqlLexer.Token;

/** The value of an expression of pgbench's: a Long, a Double, a Boolean or {@link Null#NULL}. */
final class ScriptExpression {
    enum Null {
        NULL
    }

    private static final int MAX_NESTING = 100;

    /** The loosest first. NOT and IS have places among them. */
    private static final List<List<String>> OPERATORS = List.of(
            List.of("or"),
            List.of("and"),
            List.of("not"),
            List.of("is", "isnull", "notnull"),
            List.of("=", "<>", "!=", "<", "<=", ">", ">="),
            List.of("|", "#", "&", "<<", ">>"),
            List.of("+", "-"),
            List.of("*", "/", "%"));

    private final List<Token> tokens;
    private final Function<String, Object> variables;
    private final RandomGenerator random;
    private int at;
    private int depth;

    /** False in a branch that is not taken, which is only parsed. */
    private boolean counts = true;

    private ScriptExpression(String text, Function<String, Object> variables, RandomGenerator random) {
        tokens = SqlLexer.tokens(text);
        this.variables = variables;
        this.random = random;
    }

    /** Throws IllegalArgumentException with the reason if it has no value. */
    static Object evaluate(String text, Function<String, Object> variables, RandomGenerator random) {
        ScriptExpression expression = new ScriptExpression(text, variables, random);
        try {
            Object value = expression.expression(0);
            if (expression.at < expression.tokens.size()) {
                throw expression.unexpected();
            }
            return value;
        } catch (NumberFormatException failure) {
            // Its own message quotes the value.
            throw new IllegalArgumentException("it has a number that is malformed or too large", failure);
        } catch (ArithmeticException failure) {
            throw new IllegalArgumentException("it overflows or divides by zero", failure);
        }
    }

    static boolean isTrue(Object value) {
        return value instanceof Number number ? number.doubleValue() != 0 : value.equals(true);
    }

    private Object expression(int level) {
        if (level == OPERATORS.size()) {
            return nested(this::operand);
        }
        if (OPERATORS.get(level).contains("not") && accept("not")) {
            Object value = nested(() -> expression(level));
            return value == Null.NULL ? value : !isTrue(value);
        }
        Object value = expression(level + 1);
        while (OPERATORS.get(level).stream().anyMatch(sign -> !sign.equals("not") && accept(sign))) {
            String sign = tokens.get(at - 1).name();
            value = switch (sign) {
                case "and", "or" -> logical(value, sign.equals("or"), level + 1);
                case "isnull", "notnull" -> (value == Null.NULL) == sign.equals("isnull");
                case "is" -> accept("not") != operand().equals(value);
                default -> {
                    Object right = expression(level + 1);
                    yield counts ? ScriptFunctions.combine(value, sign, right) : Null.NULL;
                }
            };
        }
        return value;
    }

    private Object logical(Object left, boolean isOr, int level) {
        boolean isDecided = left == Null.NULL || isTrue(left) == isOr;
        Object right = onlyIf(!isDecided, () -> expression(level));
        Object deciding = isDecided ? left : right;
        return deciding == Null.NULL ? deciding : isTrue(deciding);
    }

    private Object operand() {
        if (accept("-") || accept("+") || accept("~")) {
            String sign = tokens.get(at - 1).text();
            return ScriptFunctions.combine(
                    sign.equals("~") ? -1L : 0L, sign.equals("~") ? "#" : sign, nested(this::operand));
        }
        if (accept("(")) {
            Object value = expression(0);
            require(")");
            return value;
        }
        if (accept(":")) {
            String name = next(Kind.WORD).text();
            Object value = counts ? variables.apply(name) : Null.NULL;
            return value instanceof String text ? constantOf(text.strip()) : value;
        }
        if (accept("case")) {
            return choice();
        }
        if (accept("true") || accept("false") || accept("null")) {
            return constantOf(tokens.get(at - 1).text());
        }
        return at < tokens.size() && tokens.get(at).kind() == Kind.WORD
                ? call(next(Kind.WORD).name())
                : constantOf(next(Kind.NUMBER).text());
    }

    private Object choice() {
        Optional<Object> chosen = Optional.empty();
        while (accept("when")) {
            boolean holds = isTrue(onlyIf(chosen.isEmpty(), () -> expression(0))) && chosen.isEmpty();
            require("then");
            Object value = onlyIf(holds, () -> expression(0));
            chosen = holds ? Optional.of(value) : chosen;
        }
        Object otherwise = accept("else") ? onlyIf(chosen.isEmpty(), () -> expression(0)) : Null.NULL;
        require("end");
        return chosen.orElse(otherwise);
    }

    private Object call(String function) {
        require("(");
        List<Object> arguments = new ArrayList<>();
        while (!accept(")")) {
            if (!arguments.isEmpty()) {
                require(",");
            }
            arguments.add(expression(0));
        }
        return counts ? ScriptFunctions.call(function, arguments, random) : Null.NULL;
    }

    private Object onlyIf(boolean wanted, Supplier<Object> part) {
        boolean before = counts;
        counts &= wanted;
        Object value = part.get();
        counts = before;
        return value;
    }

    private Object nested(Supplier<Object> part) {
        if (++depth > MAX_NESTING) {
            throw new IllegalArgumentException("it is nested more than " + MAX_NESTING + " deep");
        }
        Object value = part.get();
        depth--;
        return value;
    }

    private static Object constantOf(String text) {
        return switch (text.toLowerCase(Locale.ROOT)) {
            case "t", "true", "on", "yes" -> true;
            case "f", "false", "off", "no" -> false;
            case "null" -> Null.NULL;
            default -> text.matches("-?\\d+") ? (Object) Long.valueOf(text) : (Object) Double.valueOf(text);
        };
    }

    private boolean accept(String sign) {
        boolean found = at < tokens.size() && tokens.get(at).is(sign);
        at += found ? 1 : 0;
        return found;
    }

    private void require(String sign) {
        if (!accept(sign)) {
            throw unexpected();
        }
    }

    private Token next(Kind kind) {
        if (at == tokens.size() || tokens.get(at).kind() != kind) {
            throw unexpected();
        }
        return tokens.get(at++);
    }

    private IllegalArgumentException unexpected() {
        return new IllegalArgumentException(
                at == tokens.size() ? "it ends too soon" : "it is no expression of pgbench");
    }
}

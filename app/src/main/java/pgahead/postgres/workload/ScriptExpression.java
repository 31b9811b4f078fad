package pgahead.postgres.workload;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.random.RandomGenerator;
import pgahead.postgres.client.SqlLexer;
import pgahead.postgres.client.SqlLexer.Kind;
import pgahead.postgres.client.SqlLexer.Token;

/** The value of one of pgbench's {@code \set} commands: arithmetic on variables, with its random and numeric functions. */
final class ScriptExpression {
    private static final int MAX_NESTING = 100;
    private static final int MAX_DRAWS = 1000;

    private final List<Token> tokens;
    private final Map<String, Number> variables;
    private final RandomGenerator random;
    private int at;
    private int depth;

    private ScriptExpression(String text, Map<String, Number> variables, RandomGenerator random) {
        tokens = SqlLexer.tokens(text);
        this.variables = variables;
        this.random = random;
    }

    /** A Long or a Double. Throws IllegalArgumentException with the reason if it has none. */
    static Number evaluate(String text, Map<String, Number> variables, RandomGenerator random) {
        ScriptExpression expression = new ScriptExpression(text, variables, random);
        try {
            Number value = expression.sum();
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

    private Number sum() {
        Number value = product();
        while (accept("+") || accept("-")) {
            value = combine(value, tokens.get(at - 1).text(), product());
        }
        return value;
    }

    private Number product() {
        Number value = operand();
        while (accept("*") || accept("/") || accept("%")) {
            value = combine(value, tokens.get(at - 1).text(), operand());
        }
        return value;
    }

    private Number operand() {
        if (++depth > MAX_NESTING) {
            throw new IllegalArgumentException("it is nested more than " + MAX_NESTING + " deep");
        }
        Number value;
        if (accept("-") || accept("+")) {
            value = combine(0L, tokens.get(at - 1).text(), operand());
        } else if (accept("(")) {
            value = sum();
            require(")");
        } else if (accept(":")) {
            String name = next(Kind.WORD).text();
            value = Optional.ofNullable(variables.get(name))
                    .orElseThrow(
                            () -> new IllegalArgumentException(":" + name + " has no value; give it one with \\set"));
        } else if (at < tokens.size() && tokens.get(at).kind() == Kind.WORD) {
            value = call(next(Kind.WORD).name());
        } else {
            String digits = next(Kind.NUMBER).text();
            value = digits.matches("\\d+") ? (Number) Long.valueOf(digits) : (Number) Double.valueOf(digits);
        }
        depth--;
        return value;
    }

    private Number call(String function) {
        require("(");
        List<Number> arguments = new ArrayList<>();
        do {
            arguments.add(sum());
        } while (accept(","));
        require(")");
        Number first = arguments.getFirst();
        Comparator<Number> bySize = Comparator.comparingDouble(Number::doubleValue);
        return switch (function + (function.matches("least|greatest") ? "" : "/" + arguments.size())) {
            case "random/2", "random_gaussian/3", "random_exponential/3", "random_zipfian/3" ->
                (Number) draw(
                        function,
                        first.longValue(),
                        arguments.get(1).longValue(),
                        arguments.getLast().doubleValue());
            case "least" -> Collections.min(arguments, bySize);
            case "greatest" -> Collections.max(arguments, bySize);
            case "abs/1" -> first.doubleValue() < 0 ? combine(0L, "-", first) : first;
            case "mod/2" -> combine(first, "%", arguments.getLast());
            case "int/1" -> (Number) Math.round(first.doubleValue());
            case "double/1" -> (Number) first.doubleValue();
            case "sqrt/1" -> (Number) Math.sqrt(first.doubleValue());
            case "pow/2", "power/2" ->
                (Number) Math.pow(first.doubleValue(), arguments.getLast().doubleValue());
            // These only scatter values. Other values than pgbench's are as good, and have not been read yet.
            case "hash/1", "hash/2", "hash_murmur2/1", "hash_murmur2/2", "hash_fnv1a/1", "hash_fnv1a/2" ->
                (Number) new SplittableRandom(first.longValue()).nextLong();
            case "permute/2", "permute/3" ->
                (Number) new SplittableRandom(first.longValue())
                        .nextLong(arguments.get(1).longValue());
            default ->
                throw new IllegalArgumentException(
                        "pgahead does not know " + function + " with " + arguments.size() + " arguments");
        };
    }

    private long draw(String function, long least, long most, double parameter) {
        if (least > most) {
            throw new IllegalArgumentException("the range of " + function + " is empty");
        }
        if (function.equals("random")) {
            return random.nextLong(least, Math.addExact(most, 1));
        }
        double count = (double) most - least + 1;
        for (int draws = 0; draws < MAX_DRAWS; draws++) {
            double share = switch (function) {
                case "random_gaussian" -> 0.5 + random.nextGaussian() / (2 * parameter);
                case "random_exponential" -> random.nextExponential() / parameter;
                // The continuous distribution with the same exponent, which is near enough for choosing values.
                default ->
                    (Math.pow(1 + random.nextDouble() * (Math.pow(count + 1, 1 - parameter) - 1), 1 / (1 - parameter))
                                    - 1)
                            / count;
            };
            if (share >= 0 && share < 1) {
                return least + (long) (share * count);
            }
        }
        throw new IllegalArgumentException("the last argument of " + function + " is out of range");
    }

    private static Number combine(Number left, String sign, Number right) {
        if (left instanceof Long one && right instanceof Long other) {
            return switch (sign) {
                case "+" -> Math.addExact(one, other);
                case "-" -> Math.subtractExact(one, other);
                case "*" -> Math.multiplyExact(one, other);
                case "/" -> one / other;
                default -> one % other;
            };
        }
        return switch (sign) {
            case "+" -> left.doubleValue() + right.doubleValue();
            case "-" -> left.doubleValue() - right.doubleValue();
            case "*" -> left.doubleValue() * right.doubleValue();
            case "/" -> left.doubleValue() / right.doubleValue();
            default -> left.doubleValue() % right.doubleValue();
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
                at == tokens.size() ? "it ends too soon" : "pgahead understands only arithmetic on numbers there");
    }
}

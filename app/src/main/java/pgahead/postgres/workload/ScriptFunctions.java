package pgahead.postgres.workload;

import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.SplittableRandom;
import java.util.random.RandomGenerator;

/** pgbench's operators and functions, on the values of a {@link ScriptExpression}. */
final class ScriptFunctions {
    private static final int MAX_DRAWS = 1000;

    private ScriptFunctions() {}

    static Object combine(Object left, String sign, Object right) {
        if (left == ScriptExpression.Null.NULL || right == ScriptExpression.Null.NULL) {
            return ScriptExpression.Null.NULL;
        }
        long one = numberOf(left).longValue();
        long other = numberOf(right).longValue();
        double first = numberOf(left).doubleValue();
        double second = numberOf(right).doubleValue();
        boolean areWhole = left instanceof Long && right instanceof Long;
        int order = areWhole ? Long.compare(one, other) : Double.compare(first, second);
        return switch (sign) {
            case "=" -> order == 0;
            case "<>", "!=" -> order != 0;
            case "<" -> order < 0;
            case "<=" -> order <= 0;
            case ">" -> order > 0;
            case ">=" -> order >= 0;
            case "|" -> one | other;
            case "#" -> one ^ other;
            case "&" -> one & other;
            case "<<" -> one << other;
            case ">>" -> one >> other;
            case "+" -> areWhole ? (Object) Math.addExact(one, other) : (Object) (first + second);
            case "-" -> areWhole ? (Object) Math.subtractExact(one, other) : (Object) (first - second);
            case "*" -> areWhole ? (Object) Math.multiplyExact(one, other) : (Object) (first * second);
            case "/" -> areWhole ? (Object) (one / other) : (Object) (first / second);
            default -> areWhole ? (Object) (one % other) : (Object) (first % second);
        };
    }

    static Object call(String function, List<Object> values, RandomGenerator random) {
        if (values.contains(ScriptExpression.Null.NULL) || (function.equals("debug") && values.size() == 1)) {
            return function.equals("debug") ? values.getFirst() : ScriptExpression.Null.NULL;
        }
        List<Number> arguments = values.stream().map(ScriptFunctions::numberOf).toList();
        Number first = arguments.isEmpty() ? 0 : arguments.getFirst();
        Comparator<Number> bySize = Comparator.comparingDouble(Number::doubleValue);
        return switch (function
                + (function.matches("least|greatest") && !arguments.isEmpty() ? "" : "/" + arguments.size())) {
            case "random/2", "random_gaussian/3", "random_exponential/3", "random_zipfian/3" ->
                draw(
                        function,
                        first.longValue(),
                        arguments.get(1).longValue(),
                        arguments.getLast().doubleValue(),
                        random);
            case "least" -> Collections.min(arguments, bySize);
            case "greatest" -> Collections.max(arguments, bySize);
            case "abs/1" -> first.doubleValue() < 0 ? combine(0L, "-", first) : first;
            case "mod/2" -> combine(first, "%", arguments.getLast());
            case "int/1" -> first instanceof Long ? first : (Object) (long) Math.rint(first.doubleValue());
            case "double/1" -> first.doubleValue();
            case "sqrt/1" -> Math.sqrt(first.doubleValue());
            case "exp/1" -> Math.exp(first.doubleValue());
            case "ln/1" -> Math.log(first.doubleValue());
            case "pi/0" -> Math.PI;
            case "pow/2", "power/2" ->
                Math.pow(first.doubleValue(), arguments.getLast().doubleValue());
            // These only scatter values. Other values than pgbench's are as good, and have not been read yet.
            case "hash/1", "hash/2", "hash_murmur2/1", "hash_murmur2/2", "hash_fnv1a/1", "hash_fnv1a/2" ->
                new SplittableRandom(first.longValue()).nextLong();
            case "permute/2", "permute/3" ->
                new SplittableRandom(first.longValue())
                        .nextLong(arguments.get(1).longValue());
            default ->
                throw new IllegalArgumentException(
                        "pgahead does not know " + function + " with " + arguments.size() + " arguments");
        };
    }

    private static Number numberOf(Object value) {
        if (value instanceof Number number) {
            return number;
        }
        throw new IllegalArgumentException("it has a truth value where a number belongs");
    }

    private static long draw(String function, long least, long most, double parameter, RandomGenerator random) {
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
}

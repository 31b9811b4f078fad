package pgahead.postgres.workload;

import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import pgahead.postgres.client.SqlLexer;
import pgahead.postgres.client.SqlLexer.Token;

/** What one of a log's sessions has set, prepared and declared so far. */
final class LoggedSession {
    /** The query that a statement stands for. It is no run if it only fetches more rows. */
    record Meant(String sql, List<Optional<String>> parameters, boolean isRun, boolean prepared, boolean isCursor) {}

    private static final String ROLE = "role";
    private static final int MAX_NAMES = 64;
    private static final int MAX_VALUE_CHARACTERS = 4096;

    private final Map<String, String> settings = new HashMap<>();
    private final Map<String, String> localSettings = new HashMap<>();

    /** Shared by all sessions, so that their size is bounded together. */
    private final Map<List<Object>, String> sqlByName;

    private final Object key;

    LoggedSession(Object key, Map<List<Object>, String> sqlByName) {
        this.key = key;
        this.sqlByName = sqlByName;
    }

    /** Whether a statement that begins so may stand for a query. */
    static boolean mayWrapQuery(String firstWord) {
        return List.of("declare", "fetch", "move", "execute", "copy").contains(firstWord);
    }

    /** Whether it only calls {@code set_config}, as frameworks do for row security. */
    static boolean onlySets(String shape) {
        return shape.startsWith("select set_config (") || shape.startsWith("select pg_catalog . set_config (");
    }

    Optional<String> role() {
        return Optional.ofNullable(localSettings.getOrDefault(ROLE, settings.get(ROLE)))
                .filter(role -> !role.equals("none"));
    }

    Map<String, String> settings() {
        if (settings.isEmpty() && localSettings.isEmpty()) {
            return Map.of();
        }
        Map<String, String> all = new HashMap<>(settings);
        all.putAll(localSettings);
        all.remove(ROLE);
        return Map.copyOf(all);
    }

    void forgetSettings() {
        settings.clear();
        localSettings.clear();
    }

    /** Takes note of a statement that is no query itself. */
    Optional<Meant> take(String firstWord, String sql, List<Optional<String>> parameters) {
        switch (firstWord) {
            case "begin", "start", "commit", "end", "rollback", "abort" -> localSettings.clear();
            case "discard" -> forgetSettings();
            case "set" -> set(tokensOf(sql));
            case "reset" -> reset(tokensOf(sql));
            case "select" -> setConfig(tokensOf(sql), parameters);
            case "prepare" ->
                Wrappers.ofPrepare(tokensOf(sql))
                        .ifPresent(prepared -> sqlByName.put(nameOf("prepared", prepared.name()), prepared.sql()));
            default -> {
                return mayWrapQuery(firstWord) ? unwrap(firstWord, tokensOf(sql), parameters) : Optional.empty();
            }
        }
        return Optional.empty();
    }

    private Optional<Meant> unwrap(String firstWord, List<Token> tokens, List<Optional<String>> parameters) {
        if (tokens.size() < 2) {
            return Optional.empty();
        }
        return switch (firstWord) {
            case "copy" -> Wrappers.ofCopy(tokens).map(sql -> new Meant(sql, parameters, true, false, false));
            case "declare" -> {
                Optional<Wrappers.Named> cursor = Wrappers.ofDeclare(tokens);
                cursor.ifPresent(found -> sqlByName.put(nameOf("cursor", found.name()), found.sql()));
                yield cursor.map(found -> new Meant(found.sql(), parameters, true, false, true));
            }
            case "execute" ->
                Optional.ofNullable(
                                sqlByName.get(nameOf("prepared", tokens.get(1).name())))
                        .map(sql ->
                                new Meant(sql, Wrappers.valuesOfExecute(tokens).orElse(List.of()), true, true, false));
            default ->
                Optional.ofNullable(
                                sqlByName.get(nameOf("cursor", tokens.getLast().name())))
                        .map(sql -> new Meant(sql, List.of(), false, false, true));
        };
    }

    private void set(List<Token> tokens) {
        boolean isLocal = tokens.size() > 2 && tokens.get(1).is("local");
        List<Token> rest = tokens.subList(
                isLocal
                                || (tokens.size() > 3
                                        && tokens.get(1).is("session")
                                        && !tokens.get(2).is("authorization"))
                        ? 2
                        : 1,
                tokens.size());
        int sign = IntStream.range(0, rest.size())
                .filter(at -> rest.get(at).is("to") || rest.get(at).is("="))
                .findFirst()
                .orElse(-1);
        String words = nameIn(rest.subList(0, sign > 0 ? sign : Math.max(0, rest.size() - 1)));
        String name = switch (words) {
            case "sessionauthorization" -> ROLE;
            case "schema" -> "search_path";
            default -> words;
        };
        List<Token> value = rest.subList(sign > 0 ? sign + 1 : Math.max(0, rest.size() - 1), rest.size());
        if (value.size() == 1 && value.getFirst().is("default")) {
            forget(name);
        } else if (name.equals("search_path")) {
            put(
                    name,
                    value.stream()
                            .filter(token -> !token.is(","))
                            .map(token ->
                                    "\"" + valueOf(List.of(token)).orElse("").replace("\"", "\"\"") + "\"")
                            .collect(Collectors.joining(", ")),
                    isLocal);
        } else {
            valueOf(value).ifPresent(text -> put(name, text, isLocal));
        }
    }

    private void reset(List<Token> tokens) {
        String name = nameIn(tokens.subList(1, tokens.size()));
        if (name.equals("all")) {
            settings.keySet().retainAll(Set.of(ROLE));
            localSettings.keySet().retainAll(Set.of(ROLE));
        }
        forget(name.equals("sessionauthorization") ? ROLE : name);
    }

    private void setConfig(List<Token> tokens, List<Optional<String>> parameters) {
        for (int at = 0; at + 1 < tokens.size(); at++) {
            List<Optional<String>> arguments =
                    tokens.get(at).is("set_config") && tokens.get(at + 1).is("(")
                            ? Wrappers.items(tokens, at + 1).stream()
                                    .map(item -> argumentOf(item, parameters))
                                    .toList()
                            : List.of();
            if (arguments.size() == 3 && arguments.stream().allMatch(Optional::isPresent)) {
                put(
                        arguments.get(0).orElseThrow().toLowerCase(Locale.ROOT),
                        arguments.get(1).orElseThrow(),
                        arguments.get(2).orElseThrow().startsWith("t"));
            }
        }
    }

    private static Optional<String> argumentOf(List<Token> item, List<Optional<String>> parameters) {
        List<Token> value = item.stream().takeWhile(token -> !token.is("::")).toList();
        return IntStream.range(0, parameters.size())
                .filter(place -> value.size() == 1 && value.getFirst().is("$" + (place + 1)))
                .mapToObj(parameters::get)
                .findFirst()
                .orElseGet(() -> Wrappers.constantOf(value));
    }

    private void put(String name, String value, boolean isLocal) {
        Map<String, String> place = isLocal ? localSettings : settings;
        if (value.length() <= MAX_VALUE_CHARACTERS && (place.size() < MAX_NAMES || place.containsKey(name))) {
            localSettings.remove(name);
            place.put(name, value);
        }
    }

    private void forget(String name) {
        settings.remove(name);
        localSettings.remove(name);
    }

    private List<Object> nameOf(String kind, String name) {
        return List.of(key, kind, name);
    }

    private static Optional<String> valueOf(List<Token> tokens) {
        return tokens.size() == 1 && tokens.getFirst().isName()
                ? Optional.of(tokens.getFirst().name())
                : Wrappers.constantOf(tokens);
    }

    private static String nameIn(List<Token> tokens) {
        return tokens.stream()
                .map(token -> token.name().toLowerCase(Locale.ROOT))
                .collect(Collectors.joining());
    }

    private static List<Token> tokensOf(String sql) {
        return SqlLexer.tokens(sql).stream().filter(token -> !token.is(";")).toList();
    }
}

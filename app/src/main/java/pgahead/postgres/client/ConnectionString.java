package pgahead.postgres.client;

import com.google.common.base.CharMatcher;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import pgahead.util.BadInputException;

/**
 * Reads what {@code -d} takes: a database name, a URL, or {@code key=value} pairs. A mistyped string can put part of a
 * password anywhere, so errors quote nothing that could be.
 */
final class ConnectionString {
    private static final int MAX_LENGTH = 8192;
    private static final Pattern SCHEME = Pattern.compile("postgres(ql)?://", Pattern.CASE_INSENSITIVE);
    private static final Pattern HOST_AND_PORT = Pattern.compile("(?:\\[([^\\]]+)\\]|([^:\\[\\]]*))(?::(.*))?");

    private final Map<Keyword, String> parameters = new EnumMap<>(Keyword.class);
    private final String text;
    private int at;
    /** Whether the last parameter read was a password, whose rest an unquoted space or &amp; would make look like parameters. */
    private boolean followsPassword;

    private ConnectionString(String text) {
        this.text = text;
    }

    static Map<Keyword, String> parse(String text) {
        if (text.length() > MAX_LENGTH) {
            throw new BadInputException(
                    "the connection string is longer than the limit of " + MAX_LENGTH + " characters");
        }
        Matcher scheme = SCHEME.matcher(text.strip());
        boolean url = scheme.lookingAt();
        ConnectionString parser = new ConnectionString(url ? text.strip().substring(scheme.end()) : text);
        if (url) {
            parser.readUrl();
        } else if (text.matches("(?s)[^=]*://.*")) {
            throw new BadInputException("a connection URL must begin with postgresql:// or postgres://");
        } else if (text.contains("=")) {
            parser.readPairs();
        } else {
            parser.putUnlessEmpty(Keyword.DBNAME, text);
        }
        return parser.parameters;
    }

    private void readPairs() {
        while (skipBlanks()) {
            int start = at;
            while (at < text.length() && text.charAt(at) != '=' && !Character.isWhitespace(text.charAt(at))) {
                at++;
            }
            String name = text.substring(start, at);
            if (!skipBlanks() || text.charAt(at++) != '=') {
                throw new BadInputException("the connection string has a word without '=' at character " + (start + 1)
                        + "; put a value that has spaces in single quotes");
            }
            put(name, skipBlanks() ? readValue() : "");
        }
    }

    private String readValue() {
        boolean quoted = text.charAt(at) == '\'';
        StringBuilder value = new StringBuilder();
        for (at += quoted ? 1 : 0; at < text.length(); ) {
            char next = text.charAt(at++);
            if (quoted ? next == '\'' : Character.isWhitespace(next)) {
                return value.toString();
            }
            if (next != '\\') {
                value.append(next);
            } else if (at < text.length()) {
                value.append(text.charAt(at++));
            }
        }
        if (quoted) {
            throw new BadInputException("the connection string has a quote that is never closed");
        }
        return value.toString();
    }

    private boolean skipBlanks() {
        while (at < text.length() && Character.isWhitespace(text.charAt(at))) {
            at++;
        }
        return at < text.length();
    }

    private void readUrl() {
        int firstAtSign = text.indexOf('@');
        if (firstAtSign >= 0 && firstAtSign < endOfPart("/", 0)) {
            // No host name has an @, so any further ones belong to the password.
            at = text.lastIndexOf('@', endOfPart("/?", firstAtSign)) + 1;
            String[] account = text.substring(0, at - 1).split(":", 2);
            putUnlessEmpty(Keyword.USER, decode(account[0]));
            putUnlessEmpty(Keyword.PASSWORD, account.length > 1 ? decode(account[1]) : "");
        }
        int hostsEnd = endOfPart("/?", at);
        readHosts(text.substring(at, hostsEnd));
        int pathEnd = endOfPart("?", hostsEnd);
        putUnlessEmpty(Keyword.DBNAME, decode(text.substring(Math.min(hostsEnd + 1, pathEnd), pathEnd)));
        for (String pair : text.substring(Math.min(pathEnd + 1, text.length())).split("&", -1)) {
            String[] sides = pair.split("=", 2);
            if (pair.equals("ssl=true")) {
                parameters.put(Keyword.SSLMODE, "require");
            } else if (sides.length == 2) {
                put(decode(sides[0]), decode(sides[1]));
            } else if (!pair.isEmpty()) {
                throw new BadInputException(
                        "the connection URL has a parameter without '='; write & as %26 and ? as %3F");
            }
        }
    }

    private void readHosts(String list) {
        List<String> hosts = new ArrayList<>();
        List<String> ports = new ArrayList<>();
        for (String entry : list.split(",", -1)) {
            Matcher parts = HOST_AND_PORT.matcher(entry);
            if (!parts.matches()) {
                throw new BadInputException(
                        "the connection URL has a malformed host; an IPv6 address goes in brackets");
            }
            hosts.add(decode(Objects.requireNonNullElse(parts.group(1), parts.group(2))));
            ports.add(decode(Objects.requireNonNullElse(parts.group(3), "")));
        }
        putUnlessEmpty(Keyword.HOST, String.join(",", hosts));
        putUnlessEmpty(Keyword.PORT, String.join(",", ports));
    }

    private int endOfPart(String delimiters, int from) {
        int end = CharMatcher.anyOf(delimiters).indexIn(text, from);
        return end < 0 ? text.length() : end;
    }

    private static String decode(String escaped) {
        if (escaped.matches("(?s).*%(00|(?!\\p{XDigit}{2})).*")) {
            throw new BadInputException("the connection URL has a bad percent-escape; write a % itself as %25");
        }
        // Unlike in a web form, a plus is itself.
        return URLDecoder.decode(escaped.replace("+", "%2B"), StandardCharsets.UTF_8);
    }

    private void put(String name, String value) {
        if (!Keyword.put(parameters, name, value)) {
            // In a URL, a password before the host can run on only as far as a later @.
            boolean mayBeSecret = followsPassword || text.indexOf('@', at) >= 0;
            throw new BadInputException("the connection string has an unknown parameter"
                    + (mayBeSecret ? ", which is not shown since it may be part of a password" : " '" + name + "'"));
        }
        followsPassword = name.toLowerCase(Locale.ROOT).endsWith("password");
    }

    private void putUnlessEmpty(Keyword keyword, String value) {
        if (!value.isEmpty()) {
            parameters.put(keyword, value);
        }
    }
}

package pgahead.result;

import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.OutputStreamWriter;
import java.io.Writer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import pgahead.util.BadInputException;
import pgahead.util.DurableFiles;
import pgahead.util.InputFiles;
import pgahead.util.Io;
import pgahead.util.Units;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.StreamReadFeature;
import tools.jackson.core.StreamWriteFeature;
import tools.jackson.core.exc.JacksonIOException;
import tools.jackson.core.exc.StreamConstraintsException;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.core.util.DefaultIndenter;
import tools.jackson.core.util.DefaultPrettyPrinter;
import tools.jackson.core.util.Separators;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.MapperFeature;
import tools.jackson.databind.cfg.MapperConfig;
import tools.jackson.databind.exc.ValueInstantiationException;
import tools.jackson.databind.introspect.AnnotatedMember;
import tools.jackson.databind.introspect.JacksonAnnotationIntrospector;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** Results as JSON: printing, saving and reading back. Each field is named by its {@code JsonProperty}, so that no renaming in Java changes it. */
public final class ResultFile {

    /** Enough for {@code warm status} on a million relations. */
    private static final long MAX_BYTES = 256 * Units.MB;

    /** A pipe's length is not known beforehand, and one without an end must be refused before it fills the memory. */
    private static final long MAX_PIPED_BYTES = 16 * Units.MB;

    private static final int MAX_NESTING = 32;

    private static final JsonMapper JSON = JsonMapper.builder(JsonFactory.builder()
                    .streamReadConstraints(StreamReadConstraints.builder()
                            .maxNestingDepth(MAX_NESTING)
                            .build())
                    .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
                    .build())
            .enable(MapperFeature.ACCEPT_CASE_INSENSITIVE_ENUMS, MapperFeature.ACCEPT_CASE_INSENSITIVE_PROPERTIES)
            .enable(DeserializationFeature.FAIL_ON_NULL_CREATOR_PROPERTIES)
            .disable(DeserializationFeature.ACCEPT_FLOAT_AS_INT)
            .withConfigOverride(
                    List.class, lists -> lists.setNullHandling(JsonSetter.Value.forContentNulls(Nulls.FAIL)))
            .annotationIntrospector(new RequiredUnlessOptional())
            .defaultPrettyPrinter(new DefaultPrettyPrinter(Separators.createDefaultInstance()
                            .withObjectNameValueSpacing(Separators.Spacing.AFTER)
                            .withArrayEmptySeparator(""))
                    .withArrayIndenter(new DefaultIndenter()))
            .build();

    private ResultFile() {}

    public static String toJson(Object result) {
        return JSON.writerWithDefaultPrettyPrinter().writeValueAsString(result) + "\n";
    }

    /** Without holding the text in memory. The writer stays open. */
    public static void write(Object result, Writer out) throws IOException {
        try {
            JSON.writerWithDefaultPrettyPrinter()
                    .without(StreamWriteFeature.AUTO_CLOSE_TARGET)
                    .writeValue(out, result);
        } catch (JacksonIOException failure) {
            throw failure.getCause();
        }
        out.write('\n');
        out.flush();
    }

    /** Refuses a result that could not be read back. */
    public static void saveJson(Object result, Path file) throws IOException {
        save(
                stream -> write(
                        result,
                        new OutputStreamWriter(
                                new FilterOutputStream(stream) {
                                    private long writtenBytes;

                                    @Override
                                    public void write(byte[] bytes, int offset, int length) throws IOException {
                                        writtenBytes += length;
                                        if (writtenBytes > MAX_BYTES) {
                                            throw new IOException("the result is larger than the limit of "
                                                    + Units.size(MAX_BYTES) + "; --json prints it");
                                        }
                                        out.write(bytes, offset, length);
                                    }
                                },
                                StandardCharsets.UTF_8)),
                file);
    }

    public static ObjectNode toTree(Record result) {
        return JSON.valueToTree(result);
    }

    /** Refuses a place that cannot be saved to, so that this is known before a long measurement and not after. */
    public static void checkSavable(Path file) {
        Path directory = file.toAbsolutePath().getParent();
        if (directory == null || Files.isDirectory(file)) {
            throw new BadInputException("cannot save to " + file + ": it is a directory; name a file");
        }
        if (!Files.isDirectory(directory)) {
            throw new BadInputException("cannot save to " + file + ": there is no directory " + directory);
        }
        if (Files.exists(file) ? !Files.isWritable(file) : !Files.isWritable(directory)) {
            throw new BadInputException("cannot save to " + file + ": it is not writable by this user");
        }
    }

    /** Replaces a file in one step, so that a failure leaves an earlier result whole. */
    public static void save(String text, Path file) throws IOException {
        save(stream -> stream.write(text.getBytes(StandardCharsets.UTF_8)), file);
    }

    private static void save(Io.Consumer<OutputStream> content, Path file) throws IOException {
        if (Files.exists(file) && !Files.isRegularFile(file)) {
            // A pipe or a device must be written to, not replaced.
            try (OutputStream stream = Files.newOutputStream(file)) {
                content.accept(stream);
            }
            return;
        }
        try {
            DurableFiles.replace(file, content);
        } catch (IOException failure) {
            throw new IOException("cannot save to " + file + ": " + InputFiles.reason(failure), failure);
        }
    }

    /** Reads the parts of a command's saved result that {@code type} names. */
    public static <T extends Record> T read(Path file, List<String> commands, Class<T> type) {
        return open(file, commands).as(type);
    }

    /** Reads the file once, since it may be a pipe. What an earlier release saved is brought up to date. */
    public static Saved open(Path file, List<String> commands) {
        String damaged = file + " is not a whole result of pgahead "
                + (commands.size() > 2 ? "that can be reported" : String.join(" or ", commands)) + ": ";
        try {
            String text = InputFiles.readText(file, Files.isRegularFile(file) ? MAX_BYTES : MAX_PIPED_BYTES);
            JsonNode tree = headerOf(text);
            if (!tree.path("format").isIntegralNumber()) {
                throw new BadInputException(damaged + (text.isBlank() ? "it is empty" : "it has no format number"));
            }
            if (!tree.path("format").asString().equals(String.valueOf(ResultFormat.CURRENT))) {
                throw new BadInputException(
                        file + " has format " + tree.path("format") + ", and this pgahead reads format "
                                + ResultFormat.CURRENT + "; use the version that saved it, or a newer one");
            }
            if (!tree.path("command").isString()
                    || !commands.contains(tree.path("command").asString())) {
                throw new BadInputException(damaged + "its command is " + tree.get("command"));
            }
            return new Saved(migrated(text, tree.path("command").asString()), damaged, commands);
        } catch (JacksonException failure) {
            throw refusal(damaged, failure, commands);
        }
    }

    private static String migrated(String text, String command) {
        return Migrations.of(command)
                .map(migration -> {
                    ObjectNode result = JSON.readValue(text, ObjectNode.class);
                    migration.accept(result);
                    return JSON.writeValueAsString(result);
                })
                .orElse(text);
    }

    /** Checks the syntax of all, and keeps only the simple fields at the top, since a tree takes many times its text's memory. */
    private static JsonNode headerOf(String text) {
        ObjectNode header = JSON.createObjectNode();
        try (JsonParser parser = JSON.createParser(text)) {
            for (JsonToken token = parser.nextToken(); token != null; token = parser.nextToken()) {
                if (token.isScalarValue()
                        && parser.streamReadContext().getNestingDepth() == 1
                        && parser.currentName() != null) {
                    header.set(
                            parser.currentName(),
                            JSON.reader()
                                    .without(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
                                    .readTree(parser));
                }
            }
        }
        return header;
    }

    /** A result of a known format and command, whose other fields have not been looked at. */
    public record Saved(String text, String damaged, List<String> commands) {
        public <T extends Record> T as(Class<T> type) {
            try {
                return JSON.readValue(text, type);
            } catch (JacksonException failure) {
                throw refusal(damaged, failure, commands);
            }
        }
    }

    private static BadInputException refusal(String damaged, JacksonException failure, List<String> commands) {
        return new BadInputException(
                damaged + describe(failure) + (commands.contains("tune") ? "; measure again with --save" : ""),
                failure);
    }

    /** A missing number must not pass for 0, nor a missing flag for false. */
    private static final class RequiredUnlessOptional extends JacksonAnnotationIntrospector {
        @Override
        public Boolean hasRequiredMarker(MapperConfig<?> config, AnnotatedMember member) {
            return !member.getRawType().equals(Optional.class);
        }
    }

    private static String describe(JacksonException failure) {
        String field = failure.getPath().stream()
                .map(step ->
                        step.getPropertyName() == null ? "[" + step.getIndex() + "]" : "." + step.getPropertyName())
                .collect(Collectors.joining())
                .replaceFirst("^\\.", "");
        if (failure instanceof StreamConstraintsException) {
            return "it is nested more than " + MAX_NESTING + " deep, or has an overlong value";
        }
        if (failure instanceof ValueInstantiationException) {
            String problem = failure.getCause() instanceof IllegalArgumentException refusal
                    ? refusal.getMessage()
                    : "a list has a null in it";
            return field.isEmpty() ? String.valueOf(problem) : "in " + field + ", " + problem;
        }
        if (!field.isEmpty()) {
            return field + " is missing or of the wrong kind";
        }
        return failure.getLocation() == null || failure.getLocation().getLineNr() < 1
                ? "it is not valid JSON"
                : "it is not valid JSON at line " + failure.getLocation().getLineNr();
    }
}

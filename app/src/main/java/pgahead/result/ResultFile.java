package pgahead.result;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import pgahead.util.BadInputException;
import pgahead.util.DurableFiles;
import pgahead.util.InputFiles;
import pgahead.util.Units;
import tools.jackson.core.JacksonException;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.StreamReadFeature;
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

    private static final long MAX_BYTES = 16 * Units.MB;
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
        if (Files.exists(file) && !Files.isRegularFile(file)) {
            // A pipe or a device must be written to, not replaced.
            Files.writeString(file, text);
            return;
        }
        try {
            DurableFiles.replace(file, text.getBytes(StandardCharsets.UTF_8));
        } catch (IOException failure) {
            throw new IOException("cannot save to " + file + ": " + InputFiles.reason(failure), failure);
        }
    }

    /** Reads the parts of a command's saved result that {@code type} names. */
    public static <T extends Record> T read(Path file, List<String> commands, Class<T> type) {
        return open(file, commands).as(type);
    }

    /** Reads the file once, since it may be a pipe. */
    public static Saved open(Path file, List<String> commands) {
        String damaged = file + " is not a whole result of pgahead "
                + (commands.size() > 2 ? "that can be reported" : String.join(" or ", commands)) + ": ";
        try {
            JsonNode tree = JSON.readTree(InputFiles.readText(file, MAX_BYTES));
            if (!tree.path("format").isIntegralNumber()) {
                throw new BadInputException(
                        damaged + (tree.isMissingNode() ? "it is empty" : "it has no format number"));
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
            return new Saved(tree, damaged, commands);
        } catch (JacksonException failure) {
            throw refusal(damaged, failure, commands);
        }
    }

    /** A result of a known format and command, whose other fields have not been looked at. */
    public static final class Saved {
        private final JsonNode tree;
        private final String damaged;
        private final List<String> commands;

        private Saved(JsonNode tree, String damaged, List<String> commands) {
            this.tree = tree;
            this.damaged = damaged;
            this.commands = commands;
        }

        public <T extends Record> T as(Class<T> type) {
            try {
                return JSON.treeToValue(tree, type);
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

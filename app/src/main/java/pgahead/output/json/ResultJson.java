package pgahead.output.json;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import pgahead.result.ResultFile;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** A result as scripts get it. */
public final class ResultJson {
    private record WithRun(
            @JsonUnwrapped Object result,
            @JsonProperty("run") Provenance run) {}

    private ResultJson() {}

    /** For {@link ResultFile} to write. */
    public static Object of(Object result, Provenance provenance) {
        return result instanceof ObjectNode tree
                ? tree.deepCopy().set("run", ResultFile.toTree(provenance))
                : new WithRun(result, provenance);
    }

    /** Flat records, with the JSON's field names as the header. They hold only numbers and our own words, so nothing is quoted. */
    public static String csv(List<? extends Record> rows) {
        List<ObjectNode> trees = rows.stream().map(ResultFile::toTree).toList();
        return Stream.concat(
                        trees.stream().limit(1).map(first -> first.propertyNames().stream()),
                        trees.stream().map(row -> row.valueStream().map(JsonNode::asString)))
                .map(fields -> fields.collect(Collectors.joining(",", "", "\n")))
                .collect(Collectors.joining());
    }
}

package pgahead.postgres.testbed;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import pgahead.postgres.live.LiveServer;
import pgahead.util.Units;
import tools.jackson.databind.JsonNode;

/**
 * Bounds a query's temporary files. Only a superuser, or a role that was granted it, may set {@code temp_file_limit}; for any
 * other, the planner's estimates have to do.
 *
 * @param enforced whether the server holds each process to the limit
 * @param settings what makes it do so, if it does not already
 */
record TempFileLimit(long bytes, boolean enforced, Map<String, String> settings) {
    private static final Set<String> SPILLING =
            Set.of("Sort", "Hash", "Materialize", "CTE Scan", "Function Scan", "WindowAgg", "SetOp", "Recursive Union");
    private static final int ROW_OVERHEAD_BYTES = 16;

    static TempFileLimit on(LiveServer server, long bytes) throws IOException {
        long ownKb = Long.parseLong(server.raw("temp_file_limit"));
        if (ownKb >= 0 && ownKb <= bytes / Units.KB) {
            return new TempFileLimit(ownKb * Units.KB, true, Map.of());
        }
        boolean maySet = server.maySet("temp_file_limit");
        return new TempFileLimit(
                bytes,
                maySet,
                maySet
                        ? Map.of("temp_file_limit", String.valueOf(Math.min(bytes / Units.KB, Integer.MAX_VALUE)))
                        : Map.of());
    }

    /** Takes a plan with its estimates. */
    boolean mayBeExceededBy(JsonNode plan) {
        return !enforced && estimatedBytes(plan, false) > bytes;
    }

    private static double estimatedBytes(JsonNode node, boolean underLimit) {
        String type = node.path("Node Type").asString();
        boolean hashes = type.equals("Aggregate")
                && !List.of("Plain", "Sorted").contains(node.path("Strategy").asString(""));
        // A sort under a LIMIT keeps only the first rows.
        double bytes = (SPILLING.contains(type) || hashes) && !(underLimit && type.equals("Sort"))
                ? node.path("Plan Rows").asDouble() * (node.path("Plan Width").asDouble() + ROW_OVERHEAD_BYTES)
                : 0;
        for (JsonNode child : node.path("Plans")) {
            bytes += estimatedBytes(child, type.equals("Limit") || (underLimit && type.equals("Gather Merge")));
        }
        return bytes;
    }
}

package pgahead.postgres.workload;

import java.util.Map;

/** What a pgbench script needs of the server before its queries are known. */
public interface ScriptServer {
    /** The rows of {@code pgbench_branches}, or 1 without that table. */
    long scale();

    /** The last row of a query, by column, without its NULLs. Throws IllegalArgumentException with the reason if it cannot be run. */
    Map<String, String> lastRow(String sql);

    /** For reading a script where there is no server. */
    ScriptServer NONE = new ScriptServer() {
        @Override
        public long scale() {
            return 1;
        }

        @Override
        public Map<String, String> lastRow(String sql) {
            throw new IllegalArgumentException("there is no server to run it on");
        }
    };
}

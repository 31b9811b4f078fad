package pgahead.postgres.scratch;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import pgahead.postgres.client.Session;
import pgahead.testkit.Needs;

/** The real servers that ./check installs. */
public final class Servers {
    /** Not under the checkout, which the unprivileged user who runs a server may be unable to enter. */
    public static final Path PARENT = Path.of("/var/tmp");

    private static final List<Installation> INSTALLED = Installation.findAll(System.getenv());

    private Servers() {}

    public static Installation installation(int version) {
        List<Installation> matching = INSTALLED.stream()
                .filter(found -> found.majorVersion() == version)
                .toList();
        Needs.that(!matching.isEmpty(), "PostgreSQL " + version + ", which ./check installs where micromamba exists");
        return matching.getFirst();
    }

    public static Installation newest() {
        Needs.that(!INSTALLED.isEmpty(), "PostgreSQL, which ./check installs");
        return INSTALLED.getLast();
    }

    /** Runs statements in one session, and returns their rows, a line each. */
    public static String sql(ScratchCluster cluster, String... statements) throws IOException {
        try (Session session = cluster.connect()) {
            return sql(session, statements);
        }
    }

    static String sql(Session session, String... statements) throws IOException {
        List<String> lines = new ArrayList<>();
        for (String statement : statements) {
            session.rows(statement).forEach(row -> lines.add(String.join("|", row.shown())));
        }
        return String.join("\n", lines).strip();
    }

    public static ScratchCluster cluster(int version) throws IOException {
        return cluster(installation(version));
    }

    public static ScratchCluster cluster(int version, Path parent) throws IOException {
        return ScratchCluster.create(Templates.copying(installation(version)), parent);
    }

    /** Those of one version share a system identifier. {@link ScratchCluster#create} makes a cluster with its own. */
    public static ScratchCluster cluster(Installation installation) throws IOException {
        return ScratchCluster.create(Templates.copying(installation), PARENT);
    }
}

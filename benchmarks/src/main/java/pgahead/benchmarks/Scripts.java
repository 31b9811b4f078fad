package pgahead.benchmarks;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import pgahead.postgres.client.Session;
import pgahead.postgres.scratch.ScratchCluster;

/** The pgbench scripts in a folder, beside its {@code schema.sql}, and the server to run them on. */
record Scripts(Path folder, ScratchCluster cluster) {
    private static final Pattern RANDOM = Pattern.compile("(?m)^\\\\set (\\w+) random\\((\\d+), ?(\\d+)\\)\\R");

    List<String> names() throws IOException {
        try (Stream<Path> files = Files.list(folder)) {
            return files.map(file -> String.valueOf(file.getFileName()))
                    .filter(name -> name.endsWith(".sql") && !name.equals("schema.sql"))
                    .map(name -> name.replace(".sql", ""))
                    .sorted()
                    .toList();
        }
    }

    /** Runs a script once with values of its own choosing, and returns the milliseconds that it took. */
    double run(String script, Session session, SplittableRandom random) throws IOException {
        String text = Files.readString(folder.resolve(script + ".sql"));
        String sql = RANDOM.matcher(text).replaceAll("");
        for (MatchResult variable : RANDOM.matcher(text).results().toList()) {
            sql = sql.replaceAll(
                    "(?<!:):" + variable.group(1) + "\\b",
                    String.valueOf(
                            random.nextLong(Long.parseLong(variable.group(2)), Long.parseLong(variable.group(3)) + 1)));
        }
        String[] statements = sql.strip().split(";\\s*", 0);
        long startNanos = System.nanoTime();
        for (String statement : statements) {
            session.execute(statement);
        }
        return (System.nanoTime() - startNanos) / 1e6;
    }

    /** Has each client run so many scripts, drawn by their weights, and returns the transactions a second. */
    double runMix(List<String> weighted, int clients, int transactions, long seed) throws IOException {
        List<String> arguments = new ArrayList<>(List.of(
                "-n",
                "-M",
                "prepared",
                "-c",
                "" + clients,
                "-j",
                "" + clients,
                "-t",
                "" + transactions,
                "--random-seed",
                "" + seed));
        for (String script : weighted) {
            // The server's account may have no right to the folder.
            String name = script.replaceFirst("@.*", "");
            Path copy = Files.writeString(
                    cluster.dataDirectory().resolveSibling(name + ".sql"),
                    Files.readString(folder.resolve(name + ".sql")));
            arguments.addAll(List.of("-f", copy + script.substring(name.length())));
        }
        arguments.add(cluster.connectionString());
        return Double.parseDouble(cluster.run("pgbench", arguments).replaceFirst("(?s).*\ntps = ([\\d.]+).*", "$1"));
    }

    /** From the file {@code mix}, which has a script and its weight on each line. */
    List<String> ownMix() throws IOException {
        return Files.readAllLines(folder.resolve("mix")).stream()
                .map(line -> line.replace(' ', '@'))
                .toList();
    }
}

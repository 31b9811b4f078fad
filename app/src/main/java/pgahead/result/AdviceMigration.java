package pgahead.result;

import static pgahead.result.Migrations.objectsIn;

import java.util.stream.Stream;
import tools.jackson.databind.node.ObjectNode;

/** Brings up to date what the results of {@code tune} and {@code prove} share: the advice, and the profiles of disks. */
final class AdviceMigration {
    private AdviceMigration() {}

    static void migrate(ObjectNode result) {
        objectsIn(result.path("advice"))
                .filter(advice -> !advice.hasNonNull("outcome"))
                .forEach(advice ->
                        advice.put("outcome", advice.path("value").equals(advice.path("current")) ? "keep" : "change"));
        Stream.concat(Stream.of(result), objectsIn(result.path("tablespaces")))
                .flatMap(disk -> objectsIn(disk.at("/storage/scans")))
                .filter(scan -> !scan.hasNonNull("quiet_us_per_block"))
                .forEach(scan -> scan.set("quiet_us_per_block", scan.get("us_per_block")));
    }
}

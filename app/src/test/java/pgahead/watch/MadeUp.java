package pgahead.watch;

import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import pgahead.host.Host;
import pgahead.host.Machine;
import pgahead.postgres.live.Database;
import pgahead.postgres.live.Look;
import pgahead.postgres.live.LookBackendBuilder;
import pgahead.postgres.live.ServerIdentity;
import pgahead.postgres.live.Wait;
import pgahead.watch.memory.Savings;

/** A server and looks at it, for what a test cannot make a real one do. */
final class MadeUp {
    static final double LOOK_SECONDS = 0.1;
    static final long DATABASE = 5;
    static final long OTHER_DATABASE = 6;
    static final long ROLE = 10;
    static final long TABLESPACE = 1663;
    static final long TABLE = 16_384;
    static final Look.File FILE = new Look.File(TABLESPACE, DATABASE, TABLE);

    private static final Machine MACHINE = Host.withoutDisk();

    private MadeUp() {}

    /** With the tables t and u. */
    static SurroundingsBuilder server(String ioMethod) {
        return SurroundingsBuilder.builder()
                .identity(new ServerIdentity("local", 5432, "1", "/data"))
                .version(18)
                .settings(new SessionSettings(
                        Map.of(
                                "effective_io_concurrency",
                                "16",
                                "io_method",
                                ioMethod,
                                "io_workers",
                                "3",
                                "track_activity_query_size",
                                "1024",
                                "shared_buffers",
                                "16384",
                                "max_connections",
                                "100",
                                "random_page_cost",
                                "4",
                                "seq_page_cost",
                                "1",
                                "search_path",
                                "\"$user\", public"),
                        Map.of(),
                        Map.of(),
                        Map.of()))
                .shownSettings(Map.of("random_page_cost", "4", "io_workers", "3", "effective_io_concurrency", "16"))
                .database(DATABASE)
                .databases(Map.of(
                        DATABASE, new Database("app", StandardCharsets.UTF_8, TABLESPACE, true),
                        OTHER_DATABASE, new Database("staging", StandardCharsets.UTF_8, TABLESPACE, false)))
                .relations(Optional.of(new Relations(List.of(
                        table(TABLE, "public", "t", 0),
                        table(TABLE + 1, "public", "u", 0),
                        new Relations.Relation(
                                TABLE + 2,
                                "public",
                                "items",
                                "public.items",
                                false,
                                false,
                                0,
                                List.of(),
                                List.of(TABLE))))))
                .fileOwners(Map.of())
                .deviceByTablespace(Map.of())
                .burstIopsByDevice(Map.of())
                .savings(Savings.NOT_SEEN)
                .follower(Follower.POSSIBLE);
    }

    static Relations.Relation table(long oid, String schema, String name, long tablespace, Long... parts) {
        return new Relations.Relation(
                oid, schema, name, schema + "." + name, false, false, tablespace, List.of(parts), List.of());
    }

    /** The event is as in {@code IO:DataFileRead}, or empty. */
    static LookBackendBuilder backend(long pid, String event) {
        String type = event.replaceFirst(":.*", "");
        String name = event.replaceFirst("[^:]*:", "");
        return LookBackendBuilder.builder()
                .pid(pid)
                .type(Look.CLIENT)
                .doing(Wait.of(type, name))
                .waitType(type)
                .waitEvent(name)
                .queryId(Optional.of("7"))
                .query("SELECT * FROM t WHERE k = 1")
                .database(DATABASE)
                .role(ROLE)
                .run("")
                .ageMs(10);
    }

    static Look look(List<Look.Backend> sessions, List<Look.Read> reads) {
        return new Look(LOOK_SECONDS, sessions, List.of(), Optional.empty(), reads, 1);
    }

    static Look.Read read(long pid, int handle, boolean synchronous) {
        return new Look.Read(pid, handle, 1, synchronous, 8192, Optional.of(FILE), true);
    }

    static Counters counters(double blocksRead, Map<Long, Counters.Table> tables) {
        return new Counters(blocksRead, OptionalDouble.empty(), ProcessorQueue.Times.NONE, tables, Map.of());
    }

    static WatchResult result(Observation seen, Surroundings server) {
        return Diagnosis.of(seen, server, MACHINE, List.of());
    }
}

package pgahead.watch;

import java.io.IOException;
import java.nio.charset.Charset;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import pgahead.postgres.client.Row;
import pgahead.postgres.live.AnyEncoding;
import pgahead.postgres.live.Refusals;
import pgahead.postgres.workload.TableNames;
import pgahead.util.Units;

/** The tables and views of the connected database, and what each stands for. */
final class Relations {
    /**
     * A row of {@code pg_class}.
     *
     * @param shown with its schema, if that is needed
     * @param joins whether it is a view that does
     * @param tablespace 0 for the database's own
     * @param parts a view's relations, or a table's partitions and children
     * @param hnswFiles the file numbers of its HNSW indexes
     */
    record Relation(
            long oid,
            String schema,
            String name,
            String shown,
            boolean view,
            boolean joins,
            long tablespace,
            List<Long> parts,
            List<Long> hnswFiles) {
        Relation withParts(Stream<Long> others) {
            return new Relation(
                    oid,
                    schema,
                    name,
                    shown,
                    view,
                    joins,
                    tablespace,
                    others.distinct().toList(),
                    hnswFiles);
        }
    }

    static final Relations NONE = new Relations(List.of());

    /** It opens no relation, so it waits for no lock. */
    private static final String ALL = Units.format(
            """
            SELECT c.oid, %s AS schema, %s AS name, %s AS shown, r.oid IS NOT NULL AS view, c.reltablespace,
                   coalesce(pg_catalog.strpos(r.ev_action::text, '{JOINEXPR') > 0, false) AS joins,
                   CASE WHEN r.oid IS NULL THEN (SELECT pg_catalog.string_agg(inhrelid::text, ' ') FROM pg_catalog.pg_inherits WHERE inhparent = c.oid)
                        ELSE (SELECT pg_catalog.string_agg(DISTINCT refobjid::text, ' ') FROM pg_catalog.pg_depend
                              WHERE classid = r.tableoid AND objid = r.oid AND refclassid = c.tableoid AND refobjid <> c.oid) END AS parts,
                   (SELECT pg_catalog.string_agg(x.relfilenode::text, ' ') FROM pg_catalog.pg_index i JOIN pg_catalog.pg_class x ON x.oid = i.indexrelid
                    WHERE i.indrelid = c.oid AND x.relam = (SELECT oid FROM pg_catalog.pg_am WHERE amname = 'hnsw')) AS hnsw
            FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
            LEFT JOIN pg_catalog.pg_rewrite r ON c.relkind = 'v' AND r.ev_class = c.oid AND r.ev_type = '1'
            WHERE c.oid >= 16384 AND c.relkind IN ('r', 'm', 'p', 'v')""",
            AnyEncoding.column("n.nspname"),
            AnyEncoding.column("c.relname"),
            AnyEncoding.column("c.oid::pg_catalog.regclass"));

    private final Map<Long, Relation> byOid = new HashMap<>();
    private final Map<Long, Long> parentByOid = new HashMap<>();
    private final Map<String, List<Relation>> byName;
    private final Set<String> schemas;

    Relations(List<Relation> all) {
        for (Relation relation : all) {
            byOid.put(relation.oid, relation);
            if (!relation.view) {
                relation.parts.forEach(part -> parentByOid.put(part, relation.oid));
            }
        }
        byName = all.stream().collect(Collectors.groupingBy(Relation::name));
        schemas = all.stream().map(Relation::schema).collect(Collectors.toSet());
    }

    static Relations read(Refusals server, Charset charset) throws IOException {
        return new Relations(server.anyRows("pg_class", ALL).stream()
                .map(row -> relationOf(row, charset))
                .toList());
    }

    private static Relation relationOf(Row row, Charset charset) {
        return new Relation(
                row.whole("oid"),
                AnyEncoding.text(row.text("schema"), charset),
                AnyEncoding.text(row.text("name"), charset),
                AnyEncoding.text(row.text("shown"), charset),
                row.is("view"),
                row.is("joins"),
                row.whole("reltablespace"),
                numbersIn(row, "parts"),
                numbersIn(row, "hnsw"));
    }

    private static List<Long> numbersIn(Row row, String column) {
        return row.optional(column).stream()
                .flatMap(numbers -> Stream.of(numbers.split(" ", -1)))
                .map(Long::valueOf)
                .toList();
    }

    /** These, and the tables that they are parts of. They name no other parts. */
    List<Relation> only(Set<Long> oids) {
        Set<Long> kept = new HashSet<>();
        for (long oid : oids) {
            Long next = oid;
            while (next != null && byOid.containsKey(next) && kept.add(next)) {
                next = parentByOid.get(next);
            }
        }
        return kept.stream()
                .flatMap(oid -> withOid(oid).stream())
                .map(relation -> relation.withParts(relation.parts.stream().filter(kept::contains)))
                .toList();
    }

    Optional<Relation> withOid(long oid) {
        return Optional.ofNullable(byOid.get(oid));
    }

    List<Relation> named(TableNames.Name name) {
        return byName.getOrDefault(name.table(), List.of()).stream()
                .filter(relation -> name.schema().stream().allMatch(relation.schema::equals))
                .toList();
    }

    boolean hasSchema(String name) {
        return schemas.contains(name);
    }

    /** The table of which this one is a partition or a child, at any depth, or else itself. */
    long rootOf(long oid) {
        long root = oid;
        while (parentByOid.containsKey(root)) {
            root = parentByOid.get(root);
        }
        return root;
    }

    /** Itself and all that is behind it, down to the partitions. */
    Set<Relation> withAllParts(Relation relation) {
        return expanded(relation, _ -> true);
    }

    /** Itself and all that is behind it, down to the tables that views name. */
    Set<Relation> withViewsParts(Relation relation) {
        return expanded(relation, Relation::view);
    }

    private Set<Relation> expanded(Relation first, Predicate<Relation> opened) {
        Set<Relation> found = new LinkedHashSet<>();
        for (Deque<Relation> left = new ArrayDeque<>(List.of(first)); !left.isEmpty(); ) {
            Relation next = left.pop();
            if (found.add(next) && opened.test(next)) {
                next.parts.forEach(part -> withOid(part).ifPresent(left::add));
            }
        }
        return found;
    }
}

package pgahead.postgres.workload;

import java.util.List;

/**
 * What candidates are judged on.
 *
 * @param searched the few on which the settings for reading ahead are searched
 * @param series their queries are among {@code all}
 */
public record QuerySet(List<Query> all, List<Query> searched, List<SelectivitySeries> series) {}

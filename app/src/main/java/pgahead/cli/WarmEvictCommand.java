package pgahead.cli;

import java.io.IOException;
import java.util.List;
import java.util.Optional;
import pgahead.cache.ClusterFiles;
import pgahead.common.BadInputException;
import pgahead.config.DataDirectory;
import pgahead.report.WarmText;
import pgahead.warm.CacheStatus;
import pgahead.warm.Catalog;
import pgahead.warm.Eviction;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
        name = "evict",
        abbreviateSynopsis = true,
        description = "Drop relations from the page cache, as for a benchmark, after asking.")
final class WarmEvictCommand extends Subcommand {
    @Mixin
    private ClusterOptions cluster = new ClusterOptions();

    @Mixin
    private ConnectionOptions connection = new ConnectionOptions();

    @Mixin
    private RelationOptions relations = new RelationOptions();

    @Mixin
    private Consent consent = new Consent();

    @Override
    public Integer call() throws IOException {
        if (!relations.isGiven()) {
            throw new BadInputException("name what to evict with --relation; the whole cache is never dropped");
        }
        DataDirectory data = cluster.dataDirectory();
        ClusterFiles files = ClusterFiles.of(data);
        List<Catalog.Relation> chosen = relations.resolve(data, connection, err());
        print(WarmText.status(CacheStatus.take(files, Optional.empty(), chosen), true));
        consent.require(
                "Evict these from the page cache? Queries on them will be slow until they are read again.", err());
        print(WarmText.evicted(Eviction.evict(files, chosen)));
        return ExitStatus.DONE;
    }
}

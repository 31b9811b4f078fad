package pgahead.cli;

import java.io.IOException;
import pgahead.output.TableSection;
import pgahead.output.text.Text;
import pgahead.warm.CacheStatus;
import pgahead.warm.Warm;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "status",
        abbreviateSynopsis = true,
        description = "Show what share of each table and index is in the page cache; by name with -d.")
final class WarmStatusCommand extends ClusterCommand {
    @Mixin
    private RelationOptions relations = new RelationOptions();

    @Option(names = "--all", description = "List the system catalogs one by one too.")
    private boolean all;

    @Mixin
    private ResultOptions output = new ResultOptions();

    @Override
    public Integer call() throws IOException {
        output.checkBeforeMeasuring();
        Warm warm = warm();
        CacheStatus status = warm.status(relations.resolve(warm), connection.isGiven());
        output.deliver(status, Text.of(TableSection.of(status, all || relations.isGiven())));
        return ExitStatus.DONE;
    }
}

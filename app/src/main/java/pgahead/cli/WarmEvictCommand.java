package pgahead.cli;

import java.io.IOException;
import java.util.List;
import pgahead.output.Part;
import pgahead.output.TableSection;
import pgahead.output.text.Text;
import pgahead.output.text.WarmText;
import pgahead.postgres.live.Catalog;
import pgahead.util.BadInputException;
import pgahead.warm.Warm;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
        name = "evict",
        abbreviateSynopsis = true,
        description = "Drop relations from the page cache, as for a benchmark, after asking.")
final class WarmEvictCommand extends ClusterCommand {
    @Mixin
    private RelationOptions relations = new RelationOptions();

    @Mixin
    private Consent consent = new Consent();

    @Override
    public Integer call() throws IOException {
        if (!relations.isGiven()) {
            throw new BadInputException("name what to evict with --relation; the whole cache is never dropped");
        }
        Warm warm = warm();
        List<Catalog.Relation> chosen = relations.resolve(warm);
        print(Text.of(
                List.of(
                        new Part.Paragraph("These will be dropped from the page cache:"),
                        TableSection.of(warm.status(chosen, false), true).table()),
                false));
        consent.require(
                "Evict these from the page cache? Queries on them will be slow until they are read again.", err());
        print(WarmText.evicted(warm.evict(chosen)));
        return ExitStatus.DONE;
    }
}

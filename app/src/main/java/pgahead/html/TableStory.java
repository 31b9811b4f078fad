package pgahead.html;

import java.util.List;
import java.util.Optional;
import pgahead.common.Units;
import pgahead.report.WalText;
import pgahead.report.WarmText;
import pgahead.result.Provenance;
import pgahead.standby.WalSummary;
import pgahead.tune.profile.CommandResult;
import pgahead.warm.CacheStatus;

/** A result that is a sentence and a table. */
record TableStory(
        CommandResult result,
        Optional<Integer> pgVersion,
        String answer,
        Part.Table table,
        String method,
        String likelyCommandLine)
        implements Story {

    static TableStory of(WalSummary summary) {
        return new TableStory(
                summary,
                Optional.of(summary.pgVersion()),
                summary.verdict(),
                Part.Table.of("Block references by relation", WalText.rows(summary)),
                WalText.extent(summary),
                "pgahead wal inspect PATH --start " + summary.startLsn() + " --end " + summary.endLsn());
    }

    static TableStory of(CacheStatus status) {
        return new TableStory(
                status,
                Optional.empty(),
                "Of " + Units.size(status.total().bytes()) + " in tables and indexes, "
                        + status.total().cachedBytes().map(Units::size).orElse("an unknown share")
                        + " is in the page cache.",
                Part.Table.of("By relation", WarmText.rows(status, false)),
                "The kernel was asked about every page, with mincore, which reads none. Shared buffers are not counted.",
                "pgahead warm status -D " + Provenance.quoted(status.machine().directory()));
    }

    @Override
    public List<Part> verdict() {
        return List.of(new Part.Verdict(answer));
    }

    @Override
    public List<Part> evidence() {
        return List.of(table);
    }
}

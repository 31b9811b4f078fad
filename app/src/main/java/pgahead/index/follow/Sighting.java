package pgahead.index.follow;

import java.util.Optional;
import org.jspecify.annotations.Nullable;
import pgahead.index.btree.KeyLocator;
import pgahead.index.chase.MissedPage;
import pgahead.pagecache.PageId;
import pgahead.postgres.datadir.RelationFile;

/** A page that a backend was seen to wait for. */
final class Sighting {
    final PageId page;

    /** The backend's counts at the time. */
    final long calls;

    final long diskBlocks;
    final long nanos;

    /** Whether the page has arrived, and been read into {@link #content}. */
    boolean isRead;

    Optional<MissedPage> content = Optional.empty();

    KeyLocator.@Nullable Candidates candidates;

    /** Whether the backend's scans have searched their rows for its cause. */
    boolean isExamined;

    Sighting(PageId page, long calls, long diskBlocks, long nanos) {
        this.diskBlocks = diskBlocks;
        this.page = page;
        this.calls = calls;
        this.nanos = nanos;
    }

    RelationFile relation() {
        return page.relation();
    }
}

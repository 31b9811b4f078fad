package pgahead.replay.follow;

/** What became of block references before they got as far as the page cache. They outlive any one window. */
final class Counts {

    long images;
    long initialised;
    long repeats;

    /** The images that are there because {@code full_page_writes} is on, unlike those of an index build. */
    long firstChangeImages;

    long alreadyCached;

    /** Needs that replay reached before the follower did. It may have found them cached. */
    long overtaken;

    long evictions;
}

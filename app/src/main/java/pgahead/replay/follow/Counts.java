package pgahead.replay.follow;

/** What became of block references before they got as far as the page cache. They outlive any one window. */
final class Counts {
    long references;
    long images;
    long initialised;
    long repeats;
    long tooLate;
    long evictions;
}

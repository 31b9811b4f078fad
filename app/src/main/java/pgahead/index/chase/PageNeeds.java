package pgahead.index.chase;

import java.io.IOException;
import org.jspecify.annotations.Nullable;
import pgahead.pagecache.PageId;

/** Takes the pages that a backend is foreseen to read. */
public interface PageNeeds {
    /** Is given the page once it is cached, in an array that is reused when the next is asked for. */
    @FunctionalInterface
    interface Reader {
        void read(byte[] page) throws IOException;
    }

    /** {@code pagesBeyond} is how many more the reader is expected to ask for. */
    void add(Span span, PageId page, Purpose purpose, double pagesBeyond, @Nullable Reader reader) throws IOException;
}

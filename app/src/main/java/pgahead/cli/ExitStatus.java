package pgahead.cli;

/** Scripts rely on these. */
final class ExitStatus {
    static final int DONE = 0;
    static final int FAILED = 1;
    static final int WRONG_INPUT = 2;
    static final int UNTRUSTED = 3;

    private ExitStatus() {}
}

package pgahead.common;

/** Where long work says how far it is. Called between measurements, never during one. */
public interface Progress {
    Progress SILENT = new Progress() {
        @Override
        public void update(String activity, double shareDone) {}

        @Override
        public void note(String message) {}
    };

    void update(String activity, double shareDone);

    /** Something that the user should know before the work ends. */
    void note(String message);
}

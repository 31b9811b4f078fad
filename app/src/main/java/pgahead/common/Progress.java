package pgahead.common;

/** Where long work says how far it is. Called between measurements, never during one. */
public interface Progress {

    void update(String activity, double shareDone);

    /** Something that the user should know before the work ends. */
    void note(String message);
}

package pgahead.prove.trial;

/** A deadline has passed, or has cut a run short. That run is not recorded. */
public final class OutOfTime extends Exception {}

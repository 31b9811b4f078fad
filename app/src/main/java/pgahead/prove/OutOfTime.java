package pgahead.prove;

/** A deadline has passed, or has cut a run short. That run is not recorded. */
final class OutOfTime extends Exception {}

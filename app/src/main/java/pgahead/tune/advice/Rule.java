package pgahead.tune.advice;

/** Decides one setting. It may read what earlier rules have decided, and cannot alter that. */
@FunctionalInterface
interface Rule {
    Outcome decide(Evidence evidence);
}

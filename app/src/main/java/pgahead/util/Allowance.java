package pgahead.util;

import pgahead.stream.engine.Clock;

/** Something that is earned at a steady rate, saved up to a limit, and may be overdrawn. It starts full. For one thread. */
public final class Allowance {
    private final Clock clock;
    private final double perNano;
    private final double most;
    private double balance;
    private long countedNanos;

    public Allowance(double perSecond, double most, Clock clock) {
        this.clock = clock;
        perNano = perSecond / 1e9;
        this.most = most;
        balance = most;
        countedNanos = clock.nanos();
    }

    /** A negative amount is a refund. */
    public void spend(double amount) {
        long now = clock.nanos();
        balance = Math.min(most, Math.min(most, balance + perNano * (double) (now - countedNanos)) - amount);
        countedNanos = now;
    }

    /** Negative while it is overdrawn. */
    public double balance() {
        spend(0);
        return balance;
    }

    /** 0 if there is that much now. */
    public long nanosUntil(double amount) {
        return (long) Math.ceil(Math.max(0, amount - balance()) / perNano);
    }
}

package pgahead.index.follow;

import java.util.EnumMap;
import java.util.EnumSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import pgahead.stream.engine.Clock;
import pgahead.util.Allowance;

/**
 * The processor time for finding backends and making out what they do. Most servers have nothing to find, so watching every backend that
 * reads gets only 1% of a core. One whose counters show that it has long been waiting for page after page gets more, since it stands to
 * gain far more than that. Both accounts also earn two thirds of the waiting that is saved, and together they never take over half a core.
 * Many quick look-ups also look like one long wait, so while searching has long cost more than it has saved, the second account is charged more.
 */
final class SearchTime {
    /** How a backend came to be watched. */
    enum Account {
        ANY_READER(0.01, 100e6),
        LONG_WAITER(0.05, 400e6);

        private final double freeShare;
        private final double mostSavedNanos;

        Account(double freeShare, double mostSavedNanos) {
            this.freeShare = freeShare;
            this.mostSavedNanos = mostSavedNanos;
        }
    }

    private static final double MOST_SHARE = 0.5;
    private static final double MOST_AT_ONCE_NANOS = 200e6;
    private static final double EARNED_PER_SAVED = 2.0 / 3;

    /** With less, a search would be broken off before it had found anything. */
    private static final double NANOS_TO_START = 40e6;

    private static final double NANOS_TO_GO_ON = 3e6;

    /** Waking up is not timed, and work that takes very long was kept from a processor. */
    private static final long WAKING_NANOS = 15_000;

    private static final long MOST_CHARGED_NANOS = 10_000_000;

    /** At the second account's rate, this is spent in a quarter of a minute. The debt has a ceiling, so that a few scans clear it. */
    private static final double FRUITLESS_NANOS = 1e9;

    private static final double MOST_UNREPAID_NANOS = 1.2e9;
    private static final double FRUITLESS_SURCHARGE = 4;

    private final Map<Account, Allowance> accounts = new EnumMap<>(Account.class);
    private final Set<Account> closed = EnumSet.noneOf(Account.class);
    private final Allowance most;
    private double unrepaidNanos;

    SearchTime(Clock clock) {
        for (Account account : Account.values()) {
            accounts.put(account, new Allowance(1e9 * account.freeShare, account.mostSavedNanos, clock));
        }
        most = new Allowance(1e9 * MOST_SHARE, MOST_AT_ONCE_NANOS, clock);
    }

    /** An account that has been used up stays closed until it has enough for a start, and is then open to its end. */
    boolean allowsAnotherBackend(Account account) {
        if (balanceOf(account) > (closed.contains(account) ? NANOS_TO_START : NANOS_TO_GO_ON)) {
            closed.remove(account);
        } else {
            closed.add(account);
        }
        return !closed.contains(account);
    }

    boolean isUsedUp(Account account) {
        return balanceOf(account) < 0;
    }

    void spend(Account account, long nanos) {
        double charged = (double) Math.min(WAKING_NANOS + nanos, MOST_CHARGED_NANOS);
        boolean isFruitless = account == Account.LONG_WAITER && unrepaidNanos > FRUITLESS_NANOS;
        Objects.requireNonNull(accounts.get(account)).spend(isFruitless ? FRUITLESS_SURCHARGE * charged : charged);
        unrepaidNanos = Math.min(MOST_UNREPAID_NANOS, unrepaidNanos + charged);
        most.spend(charged);
    }

    void earn(long savedNanos) {
        unrepaidNanos = Math.max(0, unrepaidNanos - (double) savedNanos);
        accounts.values().forEach(account -> account.spend(-EARNED_PER_SAVED * (double) savedNanos));
    }

    private double balanceOf(Account account) {
        return Math.min(Objects.requireNonNull(accounts.get(account)).balance(), most.balance());
    }
}

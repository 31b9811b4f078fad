package pgahead.tune.advice;

import pgahead.tune.profile.StorageProfile;

/**
 * What a page that is in no cache costs, by how it is read. Only figures that every way of measuring gives are used, so
 * that a server gets the same page cost on its host and through SQL.
 *
 * @param blockingUs read on its own, as an index scan does
 * @param scatteredUs read ahead, far from any other
 */
record ColdPageTimes(double blockingUs, double scatteredUs, double fullScanUs) {
    static ColdPageTimes of(StorageProfile storage, double readsAtOnce) {
        // A volume that has spent its credit may be slower even for one read at a time.
        double blockingUs = storage.burstIops().isPresent()
                ? Math.max(storage.randomReadUs(), 1e6 / storage.peakIops())
                : storage.randomReadUs();
        return new ColdPageTimes(
                blockingUs,
                Math.min(blockingUs, TimeCurve.ofDepths(storage).at(readsAtOnce).quietUs()),
                storage.sequentialReadUs());
    }

    /** For a bitmap scan that wants this share of a table's pages, which is also the share that follow a wanted one. */
    double bitmapUs(double density) {
        return (1 - density) * scatteredUs + density * fullScanUs;
    }

    ColdPageTimes withRandomReadsTimes(double factor) {
        return new ColdPageTimes(factor * blockingUs, factor * scatteredUs, fullScanUs);
    }
}

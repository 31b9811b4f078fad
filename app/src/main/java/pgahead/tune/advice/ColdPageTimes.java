package pgahead.tune.advice;

import pgahead.tune.profile.Scan;

/**
 * What a page that is in no cache costs, by how it is read.
 *
 * @param blockingUs read on its own, as an index scan does
 * @param isolatedUs read ahead, far from any other
 */
record ColdPageTimes(double blockingUs, double isolatedUs, double sparseUs, double denseUs, double fullScanUs) {
    /** Below this density, pages are too far apart for merging or the kernel's read-ahead to matter. */
    private static final double ISOLATED_DENSITY = 0.002;

    /** For a bitmap scan that wants this share of a table's pages. */
    double bitmapUs(double density) {
        double sparse = Scan.Pattern.SPARSE.density();
        double dense = Scan.Pattern.DENSE.density();
        if (density <= sparse) {
            return between(ISOLATED_DENSITY, isolatedUs, sparse, sparseUs, Math.max(density, ISOLATED_DENSITY));
        }
        // A denser scan takes no less in all than the dense one, and no less for a page than a full scan.
        return density <= dense
                ? between(sparse, sparseUs, dense, denseUs, density)
                : Math.max(fullScanUs, denseUs * dense / density);
    }

    /** A straight line on logarithmic axes. */
    private static double between(double lowDensity, double lowUs, double highDensity, double highUs, double density) {
        return lowUs * Math.pow(highUs / lowUs, Math.log(density / lowDensity) / Math.log(highDensity / lowDensity));
    }
}

package pgahead.tune.advice;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import pgahead.common.Units;
import pgahead.tune.profile.Machine;
import pgahead.tune.profile.Scan;
import pgahead.tune.profile.ScanTime;
import pgahead.tune.profile.StorageProfile;

class AdvisorTest {
    private static final Machine MACHINE = Profiles.machine(64 * Units.GB, Optional.empty());

    /** The two rows published on pgsql-hackers in 2020. */
    @ParameterizedTest
    @CsvSource({
        "0.832025, 8.570290, 73.987732, 5.073692, 7.957589, 8.551591, 8.633049",
        "0.569031, 18.901749, 148.650589, 6.401019, 7.663772, 7.841498, 7.864383"
    })
    void reproducesThePublishedCostRatios(
            double cached, double sequential, double random, double at90, double at50, double at10, double at0) {
        Map.of(1.0, 1.0, 0.9, at90, 0.5, at50, 0.1, at10, 0.0, at0)
                .forEach((hit, ratio) -> assertThat(
                                CostRatio.at(hit, cached, sequential, random).ratio())
                        .isCloseTo(ratio, within(2e-6)));
    }

    @ParameterizedTest
    @CsvSource({"1, 0, 3", "4, 4, 4", "16, 16, 16", "32, 32, 32"})
    void advisesTheLeastConcurrencyAndFewestWorkersThatDo(int channels, String concurrencyOn15, String workers) {
        StorageProfile disk = Profiles.disk(800, 16, channels);
        assertThat(values(disk, 15))
                .containsEntry("effective_io_concurrency", concurrencyOn15)
                .containsEntry("maintenance_io_concurrency", concurrencyOn15);
        assertThat(values(disk, 18)).containsEntry("io_workers", workers);
    }

    @Test
    void givesUpPrefetchingWhereItHurtsDenseScansMoreThanItHelpsSparseOnes() {
        StorageProfile disk =
                diskWhere(scan -> scan.pattern() == Scan.Pattern.DENSE ? (scan.ioConcurrency() == 0 ? 0.001 : 1) : 1);
        assertThat(values(disk, 15)).containsEntry("effective_io_concurrency", "0");
    }

    @ParameterizedTest
    @CsvSource({"1.05, 4", "1.3, 16"})
    void doesNotLowerConcurrencyIfOnlyTheQuietRoundsAllowIt(double usualSlowdown, String concurrency) {
        StorageProfile disk = Profiles.timedDisk(800, 16, 4, scan -> {
            double quietUs = Profiles.idealUs(scan, 800, 16, 4);
            return new ScanTime(
                    scan, quietUs * (scan.ioConcurrency() < 16 ? usualSlowdown : 1), 0, Optional.of(quietUs));
        });
        assertThat(values(disk, 18)).containsEntry("effective_io_concurrency", concurrency);
    }

    @Test
    void leavesTheDefaultMethodOnlyForAClearWin() {
        assertThat(advise(diskWhere(scan -> scan.method() == Scan.Method.SYNC ? 0.9 : 1), 18)
                        .advice())
                .anyMatch(advice ->
                        advice.value().equals("worker") && advice.reason().endsWith("only from 1.5x."));
        assertThat(values(diskWhere(scan -> scan.method() == Scan.Method.SYNC ? 0.5 : 1), 18))
                .containsEntry("io_method", "sync")
                .containsEntry("io_workers", "3");
    }

    @Test
    void mentionsButNeverAdvisesIoUring() {
        StorageProfile disk = diskWhere(scan -> scan.method() == Scan.Method.IO_URING ? 0.1 : 1);
        assertThat(values(disk, 18)).doesNotContainValue("io_uring");
        assertThat(advise(disk, 18).notes()).singleElement().asString().contains("io_uring measured best");
    }

    @Test
    void raisesTheCombineLimitWithItsCapAndWithinTheVersionsRange() {
        StorageProfile disk = diskWhere(scan -> 16.0 / scan.combineBlocks());
        assertThat(values(disk, 18))
                .containsEntry("io_combine_limit", "1MB")
                .containsEntry("io_max_combine_limit", "1MB");
        assertThat(values(disk, 17))
                .containsEntry("io_combine_limit", "256kB")
                .doesNotContainKey("io_max_combine_limit");
        assertThat(values(disk, 16)).doesNotContainKeys("io_combine_limit", "io_method", "io_workers");
    }

    @Test
    void pageCostFollowsTheDiskAndTheCacheButNotTheRawRatio() {
        StorageProfile slow = Profiles.disk(820, 37, 16);
        assertThat(pageCost(slow, OptionalDouble.empty())).isBetween(4.0, 12.0);
        assertThat(pageCost(Profiles.disk(6000, 50, 2), OptionalDouble.empty())).isBetween(6.0, 25.0);
        assertThat(pageCost(slow, OptionalDouble.of(0))).isGreaterThan(4);
        assertThat(pageCost(slow, OptionalDouble.of(1))).isLessThan(4);

        assertThat(pageCost(Profiles.disk(900, 67, 3), OptionalDouble.empty())).isEqualTo(4);
    }

    @Test
    void sizesTheCacheFromTheTighterOfMemoryAndCgroup() {
        StorageProfile disk = Profiles.disk(800, 16, 16);
        assertThat(values(disk, 18))
                .containsEntry("effective_cache_size", "48GB")
                .containsEntry("read_ahead_kb", "512");
        List<Advice> limited = Advisor.advise(
                        disk,
                        Profiles.machine(64 * Units.GB, Optional.of(2 * Units.GB)),
                        new ServerFacts(18, OptionalDouble.empty()))
                .advice();
        assertThat(limited)
                .anyMatch(advice ->
                        advice.value().equals("1536MB") && advice.reason().contains("cgroup"));
    }

    private static StorageProfile diskWhere(ToDoubleFunction<Scan> factor) {
        return Profiles.disk(800, 16, 16, scan -> factor.applyAsDouble(scan) * Profiles.idealUs(scan, 800, 16, 16));
    }

    private static double pageCost(StorageProfile disk, OptionalDouble cacheHit) {
        return Double.parseDouble(Advisor.advise(disk, MACHINE, new ServerFacts(18, cacheHit))
                .advice()
                .getFirst()
                .value());
    }

    private static Advisor.Outcome advise(StorageProfile disk, int version) {
        return Advisor.advise(disk, MACHINE, new ServerFacts(version, OptionalDouble.empty()));
    }

    private static Map<String, String> values(StorageProfile disk, int version) {
        return advise(disk, version).advice().stream().collect(Collectors.toMap(Advice::name, Advice::value));
    }
}

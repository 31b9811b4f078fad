package pgahead.tune;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import pgahead.postgres.live.ReadTime;
import pgahead.tune.advice.Profiles;
import pgahead.tune.profile.StorageProfile;

class CacheEvidenceTest {
    private static final StorageProfile CLOUD = Profiles.disk(850, 37, 16);

    @ParameterizedTest(name = "{0}")
    @CsvSource({
        "reads from the disk,                   10, 8.6,  10000,       ,  0.85",
        "the same with the kernel's count,      10, 8.6,  10000,  10000,  0.85",
        "a scan that reads ahead,               10, 8,   200000, 200000,  0.5",
        "copies from the kernel's cache,        10, 4,  1000000,       ,  0",
        "copies that queue for a processor,    100, 40, 1000000,      5,  0",
        "a query that has not reported yet,     10, 9,        0,       ,  0.9"
    })
    void onlyTheTimeForAReadTellsTheDiskFromTheKernelsCache(
            String what, double activeSeconds, double readSeconds, long blocksRead, Long fromDisk, double share) {
        ReadTime time = new ReadTime(
                true,
                1e6 * activeSeconds,
                1e6 * readSeconds,
                blocksRead,
                blocksRead,
                fromDisk == null ? OptionalLong.empty() : OptionalLong.of(fromDisk),
                0);
        assertThat(new CacheEvidence(Optional.of(time), OptionalDouble.empty())
                        .judge(CLOUD)
                        .orElseThrow()
                        .diskWait()
                        .share())
                .isCloseTo(share, within(0.01));
    }

    @Test
    void anIdleServerIsJudgedByItsFilesBeforeItsPast() {
        Optional<ReadTime> past = Optional.of(new ReadTime(false, 1e7, 9e6, 10_000, 10_000, OptionalLong.empty(), 0));
        assertThat(new CacheEvidence(past, OptionalDouble.of(0.99))
                        .judge(CLOUD)
                        .orElseThrow()
                        .diskWait()
                        .share())
                .isZero();
        assertThat(new CacheEvidence(past, OptionalDouble.of(0.5))
                        .judge(CLOUD)
                        .orElseThrow()
                        .diskWait()
                        .share())
                .isGreaterThan(0.8);
        assertThat(new CacheEvidence(Optional.empty(), OptionalDouble.of(0.5)).judge(CLOUD))
                .isEmpty();
    }
}

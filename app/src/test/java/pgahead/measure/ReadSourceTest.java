package pgahead.measure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.util.Optional;
import java.util.OptionalDouble;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ReadSourceTest {
    /** Each case lasts ten seconds, in which the sessions wait for reads for 80% of their time. */
    @ParameterizedTest(name = "{0}")
    @CsvSource({
        "random reads,                              1,   10000,        ,    , 0.98, false",
        "copies from the cache,                     1, 2000000,        ,    , 0,    true",
        "copies at 13 µs each,                      1,  615000,        ,    , 0,    true",
        "copies by many sessions,                  16, 3200000,        ,    , 0,    true",
        "slow copies that the kernel did not read,  1,  200000,       5,    , 0,    true",
        "a quick scan that the kernel did read,     1, 1000000, 1000000,    , 0.5,  false",
        "a quick scan at the disk's own speed,      1, 1000000,        , 800, 0.5,  false",
        "a network file system,                     1,   10000,       0,    , 0.98, false",
        "a query that has not reported its blocks,  1,       0,        ,    , 1,    false"
    })
    void tellsTheDiskFromTheKernelsCache(
            String what,
            int sessions,
            long blocks,
            Long blocksFromDisk,
            Double diskMbPerS,
            double diskShare,
            boolean fromCache) {
        ReadSource source = new ReadSource(
                sessions * 1e7,
                sessions * 8e6,
                (double) blocks,
                blocksFromDisk == null ? OptionalDouble.empty() : OptionalDouble.of((double) blocksFromDisk),
                1e7,
                Optional.ofNullable(diskMbPerS).map(mbPerS -> new ReadSource.Disk(800, mbPerS)));

        assertThat(source.diskUs() / source.readUs()).isCloseTo(diskShare, within(0.01));
        assertThat(source.fromCache()).isEqualTo(fromCache);
    }
}

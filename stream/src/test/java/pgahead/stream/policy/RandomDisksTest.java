package pgahead.stream.policy;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.BitSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import pgahead.stream.BlockSource;
import pgahead.stream.ReadMethod;
import pgahead.stream.ReadStream;
import pgahead.stream.engine.Policy;
import pgahead.testkit.Blocks;
import pgahead.testkit.SimulatedDisk;
import pgahead.testkit.SimulatedDisk.Model;

/** A fresh adaptive policy against the best fixed one in hindsight, on seeded random disks and traces of about 300 ms. */
class RandomDisksTest {
    private static final int DISKS = 300;
    private static final double TRACE_NANOS = 300e6;
    private static final int MOST_BLOCKS = 40_000;

    enum Pattern {
        RANDOM,
        RUNS_OF_8,
        RUNS_OF_32,
        ALTERNATING,
        ZONES
    }

    record Cell(int seed, Model disk, Pattern pattern, double density, boolean knownInAdvance) {
        static Cell of(int seed) {
            SplittableRandom random = new SplittableRandom(seed);
            Model disk = new Model(
                    between(random, 80, 3000),
                    (int) between(random, 1, 128),
                    random.nextBoolean() ? 0 : between(random, 1000, 50_000),
                    between(random, 80, 2000),
                    0.1);
            return new Cell(
                    seed,
                    disk,
                    List.of(Pattern.values()).get(seed % Pattern.values().length),
                    between(random, 0.01, 0.5),
                    random.nextBoolean());
        }

        private static long between(SplittableRandom random, int least, int most) {
            return Math.round(between(random, (double) least, most));
        }

        private static double between(SplittableRandom random, double least, double most) {
            return least * Math.pow(most / least, random.nextDouble());
        }

        BitSet trace(int count) {
            SplittableRandom random = new SplittableRandom(~seed);
            int run = pattern == Pattern.RUNS_OF_8 ? 8 : pattern == Pattern.RUNS_OF_32 ? 32 : 1;
            BitSet blocks = new BitSet();
            for (int block = 0, left = count; left > 0; block += run) {
                boolean regular = pattern == Pattern.ALTERNATING || (pattern == Pattern.ZONES && block / 3500 % 2 == 1);
                if (regular ? block % (pattern == Pattern.ZONES ? 3 : 2) == 0 : random.nextDouble() < density) {
                    blocks.set(block, block + run);
                    left -= run;
                }
            }
            return blocks;
        }

        long nanos(BitSet blocks, Function<BlockSource, Policy> policy, ReadMethod method) {
            SimulatedDisk device = new SimulatedDisk(disk, Integer.MAX_VALUE, seed);
            BlockSource source = knownInAdvance
                    ? BlockSource.of(blocks)
                    : BlockSource.of(blocks.stream().asLongStream().iterator());
            try (ReadStream stream = device.withDirectReads().stream(source, policy.apply(source), method)) {
                while (stream.next()) {
                    device.work(200);
                }
            } catch (IOException impossible) {
                throw new UncheckedIOException(impossible);
            }
            return device.nanos();
        }

        long bestFixedNanos(BitSet blocks) {
            return IntStream.of(0, 1, 2, 4, 8, 16, 32)
                    .boxed()
                    .flatMapToLong(gap -> IntStream.of(32, 128)
                            .mapToLong(combine ->
                                    nanos(blocks, _ -> new FixedPolicy(256, combine, gap), ReadMethod.IO_URING)))
                    .min()
                    .orElseThrow();
        }

        /** Scaled twice, since a short trace is mostly latency. */
        BitSet sizedTrace() {
            BitSet blocks = trace(1000);
            for (int round = 0; round < 2; round++) {
                blocks =
                        trace((int) Math.min(MOST_BLOCKS, blocks.cardinality() * TRACE_NANOS / bestFixedNanos(blocks)));
            }
            return blocks;
        }

        double ratio() {
            BitSet blocks = sizedTrace();
            return (double) nanos(
                            blocks,
                            source -> new AdaptivePolicy(new DeviceModel(), Blocks.BYTES, source, false),
                            ReadMethod.IO_URING)
                    / bestFixedNanos(blocks);
        }
    }

    @Test
    void comesCloseToHindsightOnEveryDisk() {
        Map<Cell, Double> ratios =
                IntStream.range(0, DISKS).mapToObj(Cell::of).collect(Collectors.toMap(cell -> cell, Cell::ratio));
        double mean = Math.exp(
                ratios.values().stream().mapToDouble(Math::log).average().orElseThrow());
        List<Map.Entry<Cell, Double>> worst = ratios.entrySet().stream()
                .sorted(Map.Entry.<Cell, Double>comparingByValue().reversed())
                .limit(8)
                .toList();
        long poor = ratios.values().stream().filter(ratio -> ratio > 1.15).count();
        System.out.printf(
                Locale.ROOT,
                "%d simulated disks: geometric mean %.3f, %d over 1.15, worst %.3f%n",
                DISKS,
                mean,
                poor,
                worst.getFirst().getValue());
        assertThat(mean).isLessThan(1.03);
        // The worst are on slow disks, where a trace has time for few rounds and trials take a large share of them.
        assertThat(poor).as("cells over 1.15, led by %s", worst).isLessThanOrEqualTo(DISKS / 20);
        assertThat(worst).allMatch(cell -> cell.getValue() < 1.3);
    }
}

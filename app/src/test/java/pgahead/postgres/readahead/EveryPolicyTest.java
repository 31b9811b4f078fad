package pgahead.postgres.readahead;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import pgahead.stream.BlockSource;
import pgahead.stream.ReadMethod;
import pgahead.stream.ReadStream;
import pgahead.stream.engine.Policy;
import pgahead.stream.policy.AdaptivePolicy;
import pgahead.stream.policy.DeviceModel;
import pgahead.stream.policy.FixedPolicy;
import pgahead.testkit.Blocks;
import pgahead.testkit.SimulatedDisk;

/** Whatever the policy, method, disk and faults: the right blocks, in order, within bounds. */
class EveryPolicyTest {
    private static final int DISK_BLOCKS = 2000;
    private static final int[] STEPS = {1, 1, 1, 1, 2, 3, 5, 0, -1, 40, -333};

    @Property(seed = "1")
    void keepsOrderBytesAndBounds(
            @ForAll long seed,
            @ForAll @IntRange(max = 7) int kind,
            @ForAll ReadMethod method,
            @ForAll @IntRange(max = 40) int depth,
            @ForAll @IntRange(min = 1, max = 40) int combine)
            throws IOException {
        Random random = new Random(seed);
        Policy policy = kind < Rules.values().length
                ? List.of(Rules.values())
                        .get(kind)
                        .newPolicy(new ScanSettings(depth, combine, 1 + random.nextInt(300), random.nextInt(4) == 0, 1))
                : kind == Rules.values().length
                        ? new FixedPolicy(depth, combine, random.nextInt(6))
                        : new AdaptivePolicy(new DeviceModel(), Blocks.BYTES, _ -> false, false);
        long badBlock = random.nextInt(DISK_BLOCKS);
        int memoryBlocks = 16 * (1 + random.nextInt(20));
        SimulatedDisk disk = new SimulatedDisk(
                        new SimulatedDisk.Model(20 + random.nextInt(900), 1 + random.nextInt(32), 0, 500, 3),
                        DISK_BLOCKS,
                        seed)
                .withFaults(random.nextDouble(0.3))
                .withMemory(memoryBlocks)
                .withBadBlock(badBlock);
        long[] blocks = new long[random.nextInt(500)];
        boolean[] held = new boolean[blocks.length];
        double heldShare = random.nextBoolean() ? 0 : random.nextDouble();
        double cachedShare = random.nextBoolean() ? 0 : random.nextDouble(1.5);
        for (int index = 0; index < blocks.length; index++) {
            long previous = index == 0 ? badBlock - 20 : blocks[index - 1];
            blocks[index] = Math.floorMod(previous + STEPS[random.nextInt(STEPS.length)], DISK_BLOCKS + 5);
            held[index] = random.nextDouble() < heldShare;
            if (random.nextDouble() < cachedShare) {
                disk.cache(blocks[index]);
            }
        }
        int[] named = {0};
        BlockSource source = request -> {
            int index = named[0]++;
            assertThat(index).as("calls after the end").isLessThanOrEqualTo(blocks.length);
            if (index < blocks.length) {
                request.block(blocks[index]).tag(index);
                if (held[index]) {
                    request.held(MemorySegment.NULL);
                }
            }
            return index < blocks.length;
        };

        try (ReadStream stream = disk.stream(source, policy, method)) {
            for (int index = 0; index < blocks.length; index++) {
                if (!held[index] && (blocks[index] == badBlock || blocks[index] >= DISK_BLOCKS)) {
                    assertThatIOException().isThrownBy(stream::next).withMessageContaining("block " + blocks[index]);
                } else {
                    assertThat(stream.next()).isTrue();
                    assertThat(
                                    held[index]
                                            ? stream.data().byteSize() == 0
                                            : Blocks.matches(stream.data(), blocks[index]))
                            .isTrue();
                }
                assertThat(stream.block()).isEqualTo(blocks[index]);
                assertThat(stream.tag()).isEqualTo(index);
                disk.work(random.nextInt(50_000));
            }
            assertThat(stream.next()).isFalse();
            assertThat(stream.statistics().maxDepth()).isLessThanOrEqualTo(policy.maxDepth());
            assertThat(disk.calls())
                    .allMatch(call ->
                            call.blocks() <= Math.min(policy instanceof AdaptivePolicy ? 128 : combine, memoryBlocks));
        }
    }
}

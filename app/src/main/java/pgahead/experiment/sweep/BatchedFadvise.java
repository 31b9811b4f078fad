package pgahead.experiment.sweep;

import java.io.IOException;
import pgahead.stream.engine.Policy;
import pgahead.stream.engine.Window;
import pgahead.stream.policy.FixedPolicy;

/** The fixed policy, but topping up only when a whole batch fits. A batch larger than the depth is the depth. */
record BatchedFadvise(FixedPolicy fixed, int batch) implements Policy {
    @Override
    public int maxDepth() {
        return fixed.maxDepth();
    }

    @Override
    public void begin(Window window) throws IOException {
        fixed.begin(window);
    }

    @Override
    public void blockDelivered(Window window) throws IOException {
        if (window.readsInFlight() <= Math.max(0, fixed.depth() - batch)) {
            fixed.blockDelivered(window);
        }
    }
}

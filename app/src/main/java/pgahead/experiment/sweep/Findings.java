package pgahead.experiment.sweep;

import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** What a sweep has found so far. It outlives a sweep that fails or is stopped. */
public final class Findings {
    private final List<Cell> baselines = new ArrayList<>();
    private final List<Cell> cells = new ArrayList<>();
    private final Set<String> warnings = new LinkedHashSet<>();
    private boolean complete;
    private long fileBytes;

    public void addRow(Cell noPrefetch, List<Cell> row) {
        baselines.add(noPrefetch);
        cells.addAll(row);
    }

    public void warn(String warning) {
        warnings.add(warning);
    }

    public void setFileBytes(long bytes) {
        fileBytes = bytes;
    }

    public void markComplete() {
        complete = true;
    }

    public List<Cell> baselines() {
        return List.copyOf(baselines);
    }

    public List<Cell> cells() {
        return List.copyOf(cells);
    }

    public List<String> warnings() {
        return List.copyOf(warnings);
    }

    public long fileBytes() {
        return fileBytes;
    }

    public boolean isComplete() {
        return complete;
    }

    public boolean isTrusted() {
        return baselines.stream().allMatch(Cell::verified) && cells.stream().allMatch(Cell::verified);
    }
}

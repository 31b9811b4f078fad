package pgahead.output;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import pgahead.experiment.sweep.SweepResult;
import pgahead.output.text.Text;
import pgahead.result.ResultFile;

class SweepTableTest {
    /** Its cells' three runs usually vary by 15%. */
    @Test
    void marksLargeDifferencesEitherWayAndNoneThatTheNoiseExplains() {
        SweepResult result = ResultFile.read(
                Path.of("src/test/resources/pgahead/result/sweep-format-1.json"), List.of("sweep"), SweepResult.class);
        SweepTable table = new SweepTable(result);
        assertThat(result.results())
                .filteredOn(cell -> cell.relative() < 0.3 || cell.relative() > 3)
                .hasSize(8)
                .allMatch(table::differs);
        assertThat(result.results())
                .filteredOn(cell -> cell.relative() > 0.8 && cell.relative() < 1.25)
                .hasSize(6)
                .noneMatch(table::differs);
        List<Part> parts = new SweepSection(result).forTerminal();
        assertThat(Text.of(parts, true)).contains("\033[32m", "\033[31m");
        assertThat(Text.of(parts, false)).doesNotContain("\033");
    }
}

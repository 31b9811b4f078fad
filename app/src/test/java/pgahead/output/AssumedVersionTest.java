package pgahead.output;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import pgahead.tune.Measurement;
import pgahead.tune.TuneResult;
import pgahead.tune.advice.Profiles;
import pgahead.tune.advice.ServerFacts;

class AssumedVersionTest {
    @ParameterizedTest
    @ValueSource(ints = {13, 14, 15, 16, 17, 18, 19})
    void nothingToPasteSetsWhatAnotherVersionLacks(int version) {
        TuneResult result = advise(version, Optional.of("the newest"));
        Snippets snippets = Snippets.of(result);
        List<String> inReport = new TuneSection(result)
                .toPaste().stream()
                        .filter(Part.Code.class::isInstance)
                        .map(part -> ((Part.Code) part).text())
                        .toList();
        assertThat(inReport).hasSize(2);
        Stream.concat(
                        Stream.of(
                                snippets.conf(),
                                snippets.sql(),
                                snippets.patroni(),
                                snippets.cloudNativePg(),
                                snippets.parameterGroup()),
                        inReport.stream())
                .forEach(
                        snippet -> assertThat(snippet.lines().filter(line -> !line.matches("(#|--|SELECT).*|.*:")))
                                .isNotEmpty()
                                .allMatch(
                                        line -> line.matches(
                                                "(ALTER SYSTEM SET | *)(random_page_cost|effective_io_concurrency|effective_cache_size)\\b.*")));
    }

    @Test
    void theRestIsThereAsCommentsAndTakesEffectOnceTheVersionIsGiven() {
        assertThat(Snippets.of(advise(19, Optional.of("the newest"))).conf())
                .contains("only on PostgreSQL 19", "\n#io_min_workers = 32\n");
        assertThat(Snippets.of(advise(19, Optional.empty())).conf()).contains("\nio_min_workers = 32\n");
    }

    private static TuneResult advise(int version, Optional<String> assumed) {
        return TuneResult.of(
                new Measurement(
                        Profiles.machine(1L << 36, Optional.empty()),
                        List.of(),
                        Profiles.disk(850, 37, 32),
                        Optional.empty(),
                        Optional.empty()),
                ServerFacts.of(version).versionAssumed(assumed).standby(true).build(),
                Optional.empty());
    }
}

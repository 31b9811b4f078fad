package pgahead.postgres.live;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AioTargetTest {
    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "block 140000 in file \"base/5/16384\" | 1663/5/16384 140000",
                "Block 7 in Datei »pg_tblspc/16400/PG_18_202506291/5/16384« | 16400/5/16384 7",
                "ファイル\"base/5/16384\"のブロック12 | 1663/5/16384 12",
                "block 1 in file \"base/5/16384_vm\" | 1663/5/16384 -1",
                "block 1 in file \"base/5/t3_16384\" | 1663/5/16384 -1",
                "block 1 in file \"global/1262\" | 1664/0/1262 -1",
                "invalid | none"
            })
    void readsADescriptionInAnyLanguage(String description, String expected) {
        assertThat(AioTarget.in(description)
                        .map(read ->
                                read.relation().locator() + " " + read.block().orElse(-1))
                        .orElse("none"))
                .isEqualTo(expected);
    }
}

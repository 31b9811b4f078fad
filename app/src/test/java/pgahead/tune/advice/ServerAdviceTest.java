package pgahead.tune.advice;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import pgahead.common.Samples;
import pgahead.common.Units;
import pgahead.postgres.settings.Setting;
import pgahead.tune.profile.Conditions;
import pgahead.tune.profile.DepthPoint;
import pgahead.tune.profile.Machine;
import pgahead.tune.profile.Scan;
import pgahead.tune.profile.StorageProfile;
import pgahead.tune.profile.TablespaceDisk;

/** Advice that starts from a real server's settings. */
class ServerAdviceTest {
    private static final Machine MACHINE = Profiles.machine(64 * Units.GB, Optional.empty());
    private static final ServerFacts DEFAULTS = new ServerFacts(18, OptionalDouble.empty());

    @Test
    void advisesIoUringOnlyOnEvidenceAndKeepsItWhereItRuns() {
        StorageProfile ringsWin = Profiles.disk(
                800,
                16,
                16,
                scan -> Profiles.idealUs(scan, 800, 16, 16) * (scan.method() == Scan.Method.IO_URING ? 0.1 : 1));
        assertThat(value(ringsWin, DEFAULTS, "io_method")).isEqualTo("worker");
        assertThat(value(ringsWin, DEFAULTS.withIoUringProved(), "io_method")).isEqualTo("io_uring");
        assertThat(value(Profiles.disk(800, 16, 16), with(Setting.IO_METHOD, "io_uring"), "io_method"))
                .isEqualTo("io_uring");
    }

    @Test
    void lowersWorkersThatGainNothingAndLeavesAHighCapAlone() {
        assertThat(value(Profiles.disk(800, 16, 1), with(Setting.IO_WORKERS, "32"), "io_workers"))
                .isEqualTo("3");
        assertThat(value(Profiles.disk(800, 16, 16), with(Setting.IO_MAX_COMBINE_LIMIT, "1MB"), "io_max_combine_limit"))
                .isEqualTo("1MB");
    }

    @Test
    void aDepthCurveAloneOnlyRaises() {
        Samples us = Samples.of(List.of(800.0));
        StorageProfile throughSql = StorageProfile.withoutScans(
                true,
                true,
                Samples.of(List.of(1.0)),
                Samples.of(List.of(30.0)),
                us,
                270,
                Stream.of(1, 4, 8, 16)
                        .map(depth -> new DepthPoint(depth, 1250.0 * Math.min(depth, 8), 0, 0, 0, 0))
                        .toList(),
                18,
                new Conditions(9, 3, 1 << 30, 0, false, true, 0, 1, Optional.of("sql")));
        assertThat(value(throughSql, DEFAULTS, "effective_io_concurrency")).isEqualTo("16");
        assertThat(value(throughSql, new ServerFacts(15, OptionalDouble.empty()), "effective_io_concurrency"))
                .isEqualTo("8");
        assertThat(Advisor.advise(throughSql, MACHINE, DEFAULTS).advice())
                .filteredOn(advice -> advice.name().equals("io_workers"))
                .singleElement()
                .matches(advice ->
                        advice.value().equals("8") && advice.reason().startsWith("Its 3 workers hold the server back"));
    }

    @Test
    void aTablespaceGetsAdviceOnlyWhereItsDiskDiffers() {
        StorageProfile main = Profiles.disk(800, 16, 4);
        List<Advice> advice = TablespaceAdvisor.extend(
                Advisor.advise(main, MACHINE, DEFAULTS).advice(),
                List.of(
                        new TablespaceDisk(List.of("same"), MACHINE, main),
                        new TablespaceDisk(List.of("deep"), MACHINE, Profiles.disk(800, 16, 32))),
                DEFAULTS);
        assertThat(advice)
                .filteredOn(next -> next.scope() == Advice.Scope.TABLESPACE)
                .allMatch(next -> next.tablespace().orElseThrow().equals("deep"))
                .anyMatch(next -> next.name().equals("effective_io_concurrency")
                        && next.value().equals("32"));
        assertThat(advice)
                .anyMatch(
                        next -> next.name().equals("io_workers") && next.value().equals("32"));
    }

    @Test
    void aStandbyGetsTheSettingsForReplayThatItsVersionHas() {
        StorageProfile disk = Profiles.disk(800, 16, 4);
        Machine recent = new Machine(
                "Linux 6.1.0",
                "amd64",
                4,
                Units.GB,
                Optional.empty(),
                "/data",
                "ext4",
                Optional.empty(),
                Optional.empty(),
                Optional.empty());
        Advisor.Outcome on18 = Advisor.advise(
                disk, recent, with(Setting.RECOVERY_PREFETCH, "off").asStandbyIf(true));
        assertThat(on18.advice())
                .extracting(advice -> advice.name() + "=" + advice.value())
                .contains(
                        "recovery_prefetch=try",
                        "wal_decode_buffer_size=4MB",
                        "recovery_init_sync_method=syncfs",
                        "maintenance_io_concurrency=64")
                .filteredOn(line -> line.startsWith("maintenance"))
                .hasSize(1);
        assertThat(on18.notes()).anyMatch(note -> note.contains("enough while it needs fewer than 5,000 reads"));
        assertThat(value(disk, DEFAULTS.asStandbyIf(true), "recovery_init_sync_method"))
                .as("on an unknown kernel")
                .isEqualTo("fsync");

        Advisor.Outcome on13 =
                Advisor.advise(disk, recent, new ServerFacts(13, OptionalDouble.empty()).asStandbyIf(true));
        assertThat(on13.advice()).noneMatch(advice -> advice.name().startsWith("recovery"));
        assertThat(on13.notes()).anyMatch(note -> note.startsWith("No setting is enough"));
    }

    private static ServerFacts with(Setting setting, String value) {
        return new ServerFacts(
                18,
                OptionalDouble.empty(),
                Map.of(setting, new ServerFacts.InForce(value, "a.conf:1")),
                Map.of(),
                false,
                false);
    }

    private static String value(StorageProfile disk, ServerFacts server, String name) {
        return Advisor.advise(disk, MACHINE, server).advice().stream()
                .filter(advice -> advice.name().equals(name))
                .findFirst()
                .orElseThrow()
                .value();
    }
}

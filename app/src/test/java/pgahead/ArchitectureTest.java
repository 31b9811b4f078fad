package pgahead;

import static com.tngtech.archunit.base.DescribedPredicate.describe;
import static com.tngtech.archunit.base.DescribedPredicate.not;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import com.tngtech.archunit.library.dependencies.Slice;
import java.lang.foreign.Linker;
import java.util.Random;
import org.junit.jupiter.api.Test;
import pgahead.linux.IoUring;
import pgahead.linux.LinuxFile;

/** Holds the code to docs/architecture.md. */
class ArchitectureTest {
    private static final JavaClasses CLASSES = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .importPackages("pgahead");

    @Test
    void dataFlowsFromProbeToProfileToAdviceToReport() {
        layeredArchitecture()
                .consideringOnlyDependenciesInLayers()
                .layer("cli")
                .definedBy("pgahead.cli")
                .layer("probe")
                .definedBy("pgahead.tune.probe", "pgahead.host", "pgahead.scratch")
                .layer("experiments")
                .definedBy("pgahead.sweep", "pgahead.ipc")
                .layer("proof")
                .definedBy("pgahead.prove", "pgahead.testbed", "pgahead.workload")
                .layer("server")
                .definedBy("pgahead.server", "pgahead.config", "pgahead.tune")
                .layer("action")
                .definedBy("pgahead.apply")
                .layer("profile")
                .definedBy("pgahead.tune.profile")
                .layer("advice")
                .definedBy("pgahead.tune.advice")
                .layer("report")
                .definedBy("pgahead.result", "pgahead.report", "pgahead.html")
                .layer("prefetch")
                .definedBy("pgahead.cache", "pgahead.standby", "pgahead.warm")
                .whereLayer("cli")
                .mayNotBeAccessedByAnyLayer()
                .whereLayer("probe")
                .mayOnlyAccessLayers("profile")
                .whereLayer("profile")
                .mayNotAccessAnyLayer()
                .whereLayer("advice")
                .mayOnlyAccessLayers("profile")
                .whereLayer("report")
                .mayOnlyAccessLayers("advice", "profile", "experiments", "proof", "server", "prefetch")
                .whereLayer("prefetch")
                .mayOnlyAccessLayers("advice", "profile", "probe", "server")
                .whereLayer("action")
                .mayOnlyBeAccessedByLayers("cli")
                .whereLayer("server")
                .mayOnlyAccessLayers("advice", "profile", "probe", "prefetch")
                .whereLayer("proof")
                .mayOnlyAccessLayers("advice", "profile", "probe", "experiments", "server")
                .whereLayer("experiments")
                .mayOnlyAccessLayers("probe", "profile")
                .check(CLASSES);
        slices().matching("pgahead.(**)")
                .that(not(describe(
                        "in the stream", (Slice slice) -> slice.getNamePart(1).startsWith("stream"))))
                .should()
                .beFreeOfCycles()
                .check(CLASSES);
    }

    @Test
    void adviceIsPure() {
        noClasses()
                .that()
                .resideInAnyPackage("pgahead.tune.advice", "pgahead.tune.profile")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(
                        "java.io",
                        "java.nio..",
                        "java.sql",
                        "java.time",
                        "pgahead.linux",
                        "pgahead.stream..",
                        "pgahead.postgres")
                .orShould()
                .dependOnClassesThat()
                .belongToAnyOf(System.class, Random.class)
                .check(CLASSES);
    }

    @Test
    void onlyOneModuleCallsNativeCode() {
        noClasses()
                .that()
                .resideOutsideOfPackage("pgahead.linux")
                .should()
                .dependOnClassesThat()
                .belongToAnyOf(Linker.class)
                .check(CLASSES);
    }

    @Test
    void onlyOnePackageSpeaksJdbc() {
        noClasses()
                .that()
                .resideOutsideOfPackage("pgahead.sql")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("java.sql", "org.postgresql..")
                .check(CLASSES);
    }

    @Test
    void everyPrefetchGoesThroughTheStream() {
        noClasses()
                .that()
                .resideOutsideOfPackages("pgahead.linux", "pgahead.stream..")
                .should()
                .callMethod(LinuxFile.class, "adviseWillNeed", long.class, long.class)
                .orShould()
                .dependOnClassesThat()
                .belongToAnyOf(IoUring.class)
                .check(CLASSES);
    }
}

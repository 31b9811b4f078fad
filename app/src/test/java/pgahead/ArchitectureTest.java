package pgahead;

import static com.tngtech.archunit.base.DescribedPredicate.describe;
import static com.tngtech.archunit.base.DescribedPredicate.not;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.library.dependencies.Slice;
import java.lang.foreign.Linker;
import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;
import pgahead.linux.IoUring;
import pgahead.linux.LinuxFile;
import pgahead.pagecache.Loader;
import pgahead.pagecache.ReadBurst;

/** Holds the code to docs/architecture.md. */
class ArchitectureTest {
    private static final JavaClasses CLASSES = ProductClasses.ALL;

    private static final List<String> JOBS =
            List.of("Agent", "History", "Watch", "Tune", "Prove", "Apply", "Index", "Replay", "Warm", "Experiment");

    @Test
    void everyPackageIsInALayerAndUsesOnlyThoseBelowIt() {
        layeredArchitecture()
                .consideringOnlyDependenciesInLayers()
                .layer("command line")
                .definedBy("pgahead.cli")
                .layer("output")
                .definedBy("pgahead.output..")
                .layer("jobs")
                .definedBy(JOBS.stream().map(job -> packageOf(job) + "..").toArray(String[]::new))
                .layer("foundations")
                .definedBy(
                        "pgahead.postgres..",
                        "pgahead.prefetch..",
                        "pgahead.pagecache",
                        "pgahead.measure",
                        "pgahead.host",
                        "pgahead.result",
                        "pgahead.util")
                .layer("libraries")
                .definedBy("pgahead.linux", "pgahead.stream..", "pgahead.wal..")
                .ensureAllClassesAreContainedInArchitecture()
                .whereLayer("command line")
                .mayNotBeAccessedByAnyLayer()
                .whereLayer("output")
                .mayOnlyBeAccessedByLayers("command line")
                .whereLayer("jobs")
                .mayOnlyBeAccessedByLayers("command line", "output")
                .whereLayer("libraries")
                .mayNotAccessAnyLayer()
                .check(CLASSES);
    }

    @Test
    void packagesFormNoCycle() {
        slices().matching("pgahead.(**)")
                .that(not(describe(
                        "in the stream", (Slice slice) -> slice.getNamePart(1).startsWith("stream"))))
                .should()
                .beFreeOfCycles()
                .check(CLASSES);
    }

    /** Requests and results are records, enums and interfaces; every other class is the job's own. */
    @ParameterizedTest
    @FieldSource("JOBS")
    void aJobIsUsedThroughItsEntryClass(String job) {
        String inside = packageOf(job) + "..";
        JavaClass entry = CLASSES.get(packageOf(job) + "." + job);
        noClasses()
                .that()
                .resideOutsideOfPackage(inside)
                .should()
                .dependOnClassesThat(resideInAPackage(inside)
                        .and(describe(
                                "are neither its entry class nor data",
                                type -> !type.equals(entry)
                                        && !type.isRecord()
                                        && !type.isEnum()
                                        && !type.isInterface())))
                .check(CLASSES);
    }

    private static String packageOf(String job) {
        return "pgahead." + job.toLowerCase(Locale.ROOT);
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
                        "pgahead.postgres.client",
                        "pgahead.postgres.datadir",
                        "pgahead.postgres.scratch")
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
                .resideOutsideOfPackage("pgahead.postgres.client")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("org.postgresql..")
                .check(CLASSES);
        // SQLite has no other interface.
        noClasses()
                .that()
                .resideOutsideOfPackages("pgahead.postgres.client", "pgahead.history")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("java.sql", "org.sqlite..")
                .check(CLASSES);
    }

    /** What keeps {@code ./check quick} quick, and able to run where no server is installed. */
    @Test
    void onlyTestsNamedItUseAServerOrThePackagedCommand() {
        noClasses()
                .that()
                .haveNameMatching(".*Test(\\$.*)?")
                .should()
                .dependOnClassesThat()
                .haveNameMatching(
                        ".*\\.(Servers|Standbys|NetworkServer|ScratchCluster|LoopDisk|\\w+IT)|org\\.openqa\\..*")
                .orShould()
                .accessTargetWhere(describe(
                        "starts the packaged command",
                        access -> access.getTargetOwner().getName().equals("pgahead.cli.Launcher")
                                && List.of("run", "<init>").contains(access.getName())))
                .check(new ClassFileImporter()
                        .withImportOption(file -> file.contains("Test.class") || file.contains("Test$"))
                        .importPath(testClasses()));
    }

    private static Path testClasses() {
        return Path.of(URI.create(ArchitectureTest.class
                .getProtectionDomain()
                .getCodeSource()
                .getLocation()
                .toString()));
    }

    @Test
    void aPredictorIssuesNoReadsOfItsOwn() {
        noClasses()
                .that()
                .resideOutsideOfPackages("pgahead.prefetch", "pgahead.pagecache")
                .should()
                .dependOnClassesThat()
                .areAssignableTo(Loader.class)
                .check(CLASSES);
    }

    @Test
    void everyPrefetchGoesThroughTheStream() {
        noClasses()
                .that()
                .resideOutsideOfPackages("pgahead.linux", "pgahead.stream..")
                // It measures a device, and keeps nothing.
                .and()
                .doNotBelongToAnyOf(ReadBurst.class)
                .should()
                .callMethod(LinuxFile.class, "adviseWillNeed", long.class, long.class)
                .orShould()
                .dependOnClassesThat()
                .belongToAnyOf(IoUring.class)
                .check(CLASSES);
    }
}

package pgahead.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.classfile.ClassFile;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import picocli.CommandLine;

class ClassFileUpgradeTest {
    @Test
    void givesEveryClassAFormatThatTheStartUpCacheTakesAndThatVerifies(@TempDir Path directory) throws Exception {
        Path original = Path.of(CommandLine.class
                .getProtectionDomain()
                .getCodeSource()
                .getLocation()
                .toURI());
        Path copy = directory.resolve("copy.jar");
        ClassFileUpgrade.main(new String[] {original.toString(), copy.toString()});
        try (FileSystem jar = FileSystems.newFileSystem(copy);
                Stream<Path> entries = Files.walk(jar.getPath("/picocli"))) {
            assertThat(entries.filter(path -> path.toString().endsWith(".class")))
                    .hasSizeGreaterThan(100)
                    .allSatisfy(file -> {
                        assertThat(ClassFile.of().parse(file).majorVersion()).isEqualTo(ClassFile.JAVA_8_VERSION);
                        assertThat(ClassFile.of().verify(file)).isEmpty();
                    });
        }
    }
}

package pgahead.cli;

import java.io.IOException;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassFileVersion;
import java.lang.classfile.ClassModel;
import java.lang.classfile.ClassTransform;
import java.lang.classfile.CodeTransform;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/**
 * Rewrites a jar of Java 5 classes, such as picocli's, in the format of Java 8. The JVM keeps older ones out of its start-up cache, and
 * loading and verifying them would be half of every start. Their code is unchanged; they only gain stack maps.
 */
final class ClassFileUpgrade {
    private ClassFileUpgrade() {}

    /** Takes the jar, which must be on the class path, and the name for its new copy. */
    public static void main(String[] arguments) throws IOException {
        try (FileSystem jar = FileSystems.newFileSystem(Files.copy(Path.of(arguments[0]), Path.of(arguments[1])));
                Stream<Path> entries = Files.walk(jar.getPath("/"))) {
            for (Path entry :
                    entries.filter(path -> path.toString().endsWith(".class")).toList()) {
                upgrade(entry);
            }
        }
    }

    private static void upgrade(Path file) throws IOException {
        ClassModel old = ClassFile.of().parse(file);
        if (old.majorVersion() < ClassFile.JAVA_6_VERSION) {
            ClassTransform version = (builder, element) -> builder.with(
                    element instanceof ClassFileVersion ? ClassFileVersion.of(ClassFile.JAVA_8_VERSION, 0) : element);
            Files.write(
                    file,
                    ClassFile.of(ClassFile.StackMapsOption.GENERATE_STACK_MAPS)
                            .transformClass(
                                    old,
                                    version.andThen(
                                            ClassTransform.transformingMethodBodies(CodeTransform.ACCEPT_ALL))));
        }
    }
}

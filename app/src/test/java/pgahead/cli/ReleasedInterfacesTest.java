package pgahead.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Member;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import pgahead.stream.BlockReader;
import pgahead.wal.WalReader;
import picocli.CommandLine;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.OptionSpec;

/** The commands, options and exported classes that have been released are all still there. */
class ReleasedInterfacesTest {
    @Test
    void commandsAndOptions() throws Exception {
        List<String> lines = new ArrayList<>();
        describe(Main.commandLine(_ -> true), lines);
        Released.assertLinesKept("commands", lines);
    }

    /** These are no constants of an enum, so the list of commands cannot show them. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "sweep --method sync,io-uring --pattern random-32 --variant advice-threads",
                "prove --workload mixed",
                "prove --workload layouts",
                "prove --workload tpch"
            })
    void otherSpellings(String arguments) {
        Launcher.Ended ended = Launcher.call((Object[]) (arguments + " /dev/null/absent").split(" ", -1));
        assertThat(ended.err()).contains("/dev/null/absent");
    }

    @ParameterizedTest
    @ValueSource(classes = {BlockReader.class, WalReader.class})
    void exportedClasses(Class<?> member) throws Exception {
        String name = member.getPackageName();
        Path source = Path.of(
                member.getProtectionDomain().getCodeSource().getLocation().toURI());
        List<String> lines = new ArrayList<>();
        try (FileSystem jar = Files.isDirectory(source) ? null : FileSystems.newFileSystem(source);
                Stream<Path> files =
                        Files.list((jar == null ? source : jar.getPath("/")).resolve(name.replace('.', '/')))) {
            for (Path file : files.toList()) {
                String simple = file.getFileName().toString();
                if (simple.matches("\\w+\\.class")) {
                    describe(Class.forName(name + "." + simple.replace(".class", "")), lines);
                }
            }
        }
        Released.assertLinesKept(name, lines);
    }

    private static void describe(CommandLine command, List<String> lines) {
        String name = command.getCommandSpec().qualifiedName();
        lines.add(name);
        command.getCommandSpec()
                .usageMessage()
                .exitCodeList()
                .keySet()
                .forEach(code -> lines.add(name + " exits " + code));
        for (ArgSpec argument : command.getCommandSpec().args()) {
            for (String label : argument instanceof OptionSpec option ? option.names() : new String[] {"OPERAND"}) {
                String start = name + " " + label;
                // An option that takes more than it did, or is no longer required, breaks no script.
                for (String arity : List.of(
                        argument.arity().toString(),
                        argument.isOption() ? argument.arity().toString().replace("1..*", "1") : "")) {
                    for (String need : argument.required() ? List.of(", required") : List.of("", ", required")) {
                        lines.add(start + " takes " + arity + need
                                + (argument.splitRegex().isEmpty() ? "" : ", as a list"));
                    }
                }
                Stream.of(argument.auxiliaryTypes())
                        .filter(Class::isEnum)
                        .flatMap(type -> Stream.of(type.getEnumConstants()))
                        .forEach(value -> lines.add(
                                start + " = " + ((Enum<?>) value).name().toLowerCase(Locale.ROOT)));
            }
        }
        command.getSubcommands().values().forEach(subcommand -> describe(subcommand, lines));
    }

    private static void describe(Class<?> type, List<String> lines) {
        if (!Modifier.isPublic(type.getModifiers())) {
            return;
        }
        lines.add(type.toGenericString());
        Stream.concat(Stream.ofNullable(type.getGenericSuperclass()), Stream.of(type.getGenericInterfaces()))
                .forEach(parent -> lines.add(type.getName() + " is a " + parent.getTypeName()));
        addPublic(type.getDeclaredConstructors(), Constructor::toGenericString, lines);
        addPublic(type.getDeclaredMethods(), Method::toGenericString, lines);
        addPublic(type.getDeclaredFields(), Field::toGenericString, lines);
        Stream.of(type.getDeclaredClasses()).forEach(nested -> describe(nested, lines));
    }

    private static <T extends Member> void addPublic(T[] members, Function<T, String> text, List<String> lines) {
        Stream.of(members)
                .filter(member -> Modifier.isPublic(member.getModifiers()) && !member.isSynthetic())
                .map(text)
                .forEach(lines::add);
    }
}

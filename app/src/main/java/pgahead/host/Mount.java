package pgahead.host;

import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A line of /proc/self/mountinfo.
 *
 * @param deviceNumber such as {@code 8:1}
 * @param root the directory of the file system that is mounted here
 * @param options those of the mount, then those of the file system
 */
public record Mount(String deviceNumber, String root, Path point, String type, String source, List<String> options) {
    private static final Pattern ESCAPE = Pattern.compile("\\\\([0-7]{3})");

    static List<Mount> readAll(SystemFiles files) {
        return readAll(files, "self");
    }

    static List<Mount> readAll(SystemFiles files, String process) {
        return files.text("/proc/" + process + "/mountinfo")
                .lines()
                .map(line -> List.of(line.split(" ", -1)))
                .filter(fields -> fields.indexOf("-") >= 6 && fields.size() >= fields.indexOf("-") + 4)
                .map(Mount::parse)
                .toList();
    }

    /** The deepest mount over a path without links; of several in one place, the last, which hides the others. */
    static Optional<Mount> holding(Path realPath, List<Mount> mounts) {
        return mounts.reversed().stream()
                .filter(mount -> realPath.startsWith(mount.point))
                .max(Comparator.comparingInt(mount -> mount.point.getNameCount()));
    }

    /** The mount points at or below a path without links. */
    public static List<Path> pointsIn(Path realPath, SystemFiles files) {
        return readAll(files).stream()
                .map(Mount::point)
                .filter(point -> point.startsWith(realPath))
                .toList();
    }

    /** The paths under which this process may see a path of another that has mounts of its own. */
    public static Stream<Path> pathsOutside(Path inside, long pid, SystemFiles files) {
        return holding(inside, readAll(files, String.valueOf(pid))).stream().flatMap(theirs -> {
            Path onDevice = Path.of(theirs.root).resolve(theirs.point.relativize(inside));
            return readAll(files).stream()
                    .filter(ours -> ours.deviceNumber.equals(theirs.deviceNumber) && onDevice.startsWith(ours.root))
                    .map(ours -> ours.point.resolve(Path.of(ours.root).relativize(onDevice)));
        });
    }

    Optional<String> option(String name) {
        return options.stream()
                .filter(option -> option.startsWith(name + "="))
                .map(option -> option.substring(name.length() + 1))
                .findFirst();
    }

    boolean isMemory() {
        return List.of("tmpfs", "ramfs", "devtmpfs", "rootfs").contains(type);
    }

    private static Mount parse(List<String> fields) {
        int dash = fields.indexOf("-");
        List<String> options = Pattern.compile(",")
                .splitAsStream(fields.get(5) + "," + fields.get(dash + 3))
                .map(Mount::unescape)
                .toList();
        return new Mount(
                fields.get(2),
                unescape(fields.get(3)),
                Path.of(unescape(fields.get(4))),
                fields.get(dash + 1),
                unescape(fields.get(dash + 2)),
                options);
    }

    private static String unescape(String field) {
        return ESCAPE.matcher(field)
                .replaceAll(code -> Matcher.quoteReplacement(Character.toString(Integer.parseInt(code.group(1), 8))));
    }
}

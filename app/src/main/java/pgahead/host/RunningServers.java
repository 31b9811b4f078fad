package pgahead.host;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Finds PostgreSQL servers that a measurement could slow down. */
public final class RunningServers {
    /** Not {@code certain} if its files are hidden from this user, so that it only may be on the device. */
    public record Server(long pid, boolean certain) {}

    private RunningServers() {}

    /** A server with its data, WAL or a tablespace on the volume's device; failing that, one that may have. */
    public static Optional<Server> near(Volume volume, SystemFiles files) {
        Optional<Server> possible = Optional.empty();
        for (Path process : SystemFiles.list(files.path("/proc"))) {
            String name = process.getFileName().toString();
            if (!name.matches("\\d+") || !isPostgres(process) || !isLiveMainProcess(name, files)) {
                continue;
            }
            List<Path> places = placesOf(process);
            boolean visible = !places.isEmpty();
            List<Path> likelyPlaces = visible ? places : namedDataDirectory(process);
            if (likelyPlaces.stream()
                    .anyMatch(place -> Volume.holding(place, files).sharesDeviceWith(volume))) {
                return Optional.of(new Server(Long.parseLong(name), true));
            }
            if (!visible) {
                // Even with its data directory elsewhere, it may have a tablespace here.
                possible = Optional.of(new Server(Long.parseLong(name), false));
            }
        }
        return possible;
    }

    private static boolean isPostgres(Path process) {
        return List.of("postgres", "postmaster").contains(SystemFiles.read(process.resolve("comm")));
    }

    private static boolean isLiveMainProcess(String pid, SystemFiles files) {
        String status = "/proc/" + pid + "/status";
        return !files.text(status).contains("(zombie)")
                && !isPostgres(
                        files.path("/proc/" + files.labelled(status, "PPid:").orElse(0)));
    }

    /** None if they are forbidden to this user, or lie in a container and so mean nothing here. */
    private static List<Path> placesOf(Path process) {
        List<Path> places = new ArrayList<>();
        try {
            Path data = process.resolve("cwd").toRealPath();
            if (Files.isSameFile(data, process.resolve("cwd"))) {
                places.add(data);
                List<Path> links = new ArrayList<>(SystemFiles.list(data.resolve("pg_tblspc")));
                links.add(data.resolve("pg_wal"));
                for (Path link : links) {
                    if (Files.exists(link)) {
                        places.add(link.toRealPath());
                    }
                }
            }
        } catch (IOException hidden) {
            return List.of();
        }
        return places;
    }

    private static List<Path> namedDataDirectory(Path process) {
        List<String> arguments =
                List.of(SystemFiles.read(process.resolve("cmdline")).split("\0", -1));
        int flag = arguments.indexOf("-D");
        return flag >= 0
                        && flag + 1 < arguments.size()
                        && arguments.get(flag + 1).startsWith("/")
                ? List.of(Path.of(arguments.get(flag + 1)))
                : List.of();
    }
}

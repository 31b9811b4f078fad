package pgahead.postgres.datadir;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;
import pgahead.postgres.settings.ContextSetting;
import pgahead.postgres.settings.InForce;
import pgahead.postgres.settings.Setting;
import pgahead.postgres.settings.SettingValues;
import pgahead.util.BadInputException;
import pgahead.util.InputFiles;
import pgahead.util.Units;

/** A cluster as its files describe it, without asking its server. */
public record DataDirectory(Path path, int version, Optional<Path> configFile) {
    private static final Path DEBIAN_CONFIGURATION = Path.of("/etc/postgresql");

    /** Takes the data directory or, in a split layout, the directory of {@code postgresql.conf}. */
    public static DataDirectory at(Path given) throws IOException {
        Path config = given.toAbsolutePath().resolve("postgresql.conf");
        Path data = given;
        if (!Files.exists(given.resolve("PG_VERSION")) && Files.exists(config)) {
            data = dataDirectoryIn(config).orElse(given);
        }
        Path marker = data.resolve("PG_VERSION");
        if (!Files.isReadable(marker)) {
            throw new BadInputException(
                    Files.notExists(marker)
                            ? data + " is not a PostgreSQL data directory: it has no PG_VERSION"
                            : "this user may not read " + data + "; run this as the server's user");
        }
        String version = InputFiles.readText(marker, Units.KB).strip();
        if (!version.matches("\\d{1,3}(\\.\\d)?")) {
            throw new BadInputException(marker + " does not hold a version");
        }
        Path real = data.toRealPath();
        return new DataDirectory(
                real, (int) Double.parseDouble(version), configFileOf(real, version, config, !data.equals(given)));
    }

    /** The last start decides, since initdb's file often stays in the data directory while the server reads another. */
    private static Optional<Path> configFileOf(Path data, String version, Path inGiven, boolean givenOnPurpose) {
        StartOptions start = StartOptions.in(data);
        Optional<Path> named = start.configFile();
        if (givenOnPurpose
                && named.filter(file -> file.isAbsolute() && Files.exists(file)).isEmpty()) {
            return Optional.of(inGiven);
        }
        if (named.isPresent()) {
            return named;
        }
        Path debian = DEBIAN_CONFIGURATION
                .resolve(version)
                .resolve(String.valueOf(data.getFileName()))
                .resolve("postgresql.conf");
        return start.directory()
                .map(directory -> Path.of(directory, "postgresql.conf"))
                .filter(file -> file.isAbsolute() && describes(file, data))
                .or(() -> Optional.of(inGiven).filter(Files::exists))
                .or(() -> Optional.of(debian).filter(file -> describes(file, data)));
    }

    private ConfigFiles configFiles() {
        ConfigFiles files = new ConfigFiles();
        Path main = configFile.orElseThrow(
                () -> new BadInputException(path + " has no postgresql.conf; give -D the directory that has it"));
        if (!main.isAbsolute() || Files.notExists(main)) {
            throw new BadInputException("the server in " + path + " was last started with config_file=" + main
                    + ", which cannot be found from here; give -D the directory of its postgresql.conf, or use -d");
        }
        files.read(main);
        Optional.of(AutoConf.in(path).file()).filter(Files::exists).ifPresent(files::read);
        StartOptions.in(path)
                .settings()
                .forEach((name, value) -> files.override(name, new InForce(value, InForce.COMMAND_LINE)));
        return files;
    }

    /** By name, those that advice is given on or depends on. */
    public Map<String, InForce> settings() {
        ConfigFiles files = configFiles();
        Map<String, Function<String, Optional<String>>> readers = new HashMap<>();
        Stream.of(Setting.values())
                .forEach(known -> readers.put(known.settingName(), text -> SettingValues.canonical(known, text)));
        Stream.of(ContextSetting.values())
                .forEach(known -> readers.put(
                        known.settingName(),
                        text -> Optional.of(text).filter(_ -> known.parse(text).isPresent())));
        Map<String, InForce> settings = new TreeMap<>();
        readers.forEach((name, reader) -> files.get(name)
                .ifPresent(entry -> settings.put(
                        name,
                        new InForce(
                                reader.apply(entry.value())
                                        .orElseThrow(() -> new BadInputException(entry.source() + ": '" + entry.value()
                                                + "' is not a value for " + name)),
                                entry.source()))));
        return settings;
    }

    /** As {@code pg_control_system()} shows it. */
    public String systemIdentifier() throws IOException {
        try (InputStream control = Files.newInputStream(path.resolve("global/pg_control"))) {
            return String.valueOf(ByteBuffer.wrap(Arrays.copyOf(control.readNBytes(Long.BYTES), Long.BYTES))
                    .order(ByteOrder.nativeOrder())
                    .getLong());
        }
    }

    public ControlFile control() throws IOException {
        return ControlFile.read(path);
    }

    /** Whether it is set up as a standby, or to recover from an archive. */
    public boolean recoversFromElsewhere() {
        return Files.exists(path.resolve("standby.signal")) || Files.exists(path.resolve("recovery.signal"));
    }

    /** Those of these settings that its files, or the command line of its last start, give. */
    public Map<String, String> configured(List<String> names) {
        ConfigFiles files = configFiles();
        Map<String, String> values = new HashMap<>();
        names.forEach(name -> files.get(name).ifPresent(entry -> values.put(name, entry.value())));
        return values;
    }

    /** The absolute paths that its last start and its configuration give for its data. In a copy they are the original's. */
    public List<Path> recordedLocations() {
        return Stream.concat(
                        StartOptions.in(path).directory().stream(),
                        configured(List.of("data_directory")).values().stream())
                .map(Path::of)
                .filter(Path::isAbsolute)
                .toList();
    }

    public boolean isAt(Path other) {
        return isSame(path, other);
    }

    /** False if either is missing or hidden. */
    public static boolean isSame(Path one, Path other) {
        try {
            return Files.isSameFile(one, other);
        } catch (IOException absent) {
            return false;
        }
    }

    /** A smart shutdown waits until every client has left. */
    public boolean isStopping() {
        return PostmasterPid.in(path)
                .filter(lock -> lock.status().equals("stopping"))
                .isPresent();
    }

    /** libpq's variables for its socket: as it runs, or else as it is configured. Those that neither tells are left out. */
    public Map<String, String> socketVariables() {
        Optional<PostmasterPid> lock = PostmasterPid.in(path)
                .filter(held -> held.port() > 0 && !held.socketDirectory().isEmpty());
        if (lock.isPresent()) {
            return Map.of(
                    "PGHOST",
                    path.resolve(lock.get().socketDirectory()).toString(),
                    "PGPORT",
                    String.valueOf(lock.get().port()));
        }
        Map<String, String> set;
        try {
            set = configured(List.of("port", "unix_socket_directories"));
        } catch (BadInputException unreadable) {
            return Map.of();
        }
        Map<String, String> variables = new HashMap<>();
        Optional.ofNullable(set.get("port")).ifPresent(port -> variables.put("PGPORT", port));
        Optional.ofNullable(set.get("unix_socket_directories"))
                .map(all -> all.replaceFirst(",.*", "").replace("\"", "").strip())
                .ifPresent(first -> variables.put(
                        "PGHOST",
                        first.isEmpty() ? "localhost" : path.resolve(first).toString()));
        return variables;
    }

    public boolean isRunning() {
        return PostmasterPid.in(path).filter(lock -> lock.isHeldIn(path)).isPresent();
    }

    private static boolean describes(Path config, Path data) {
        return Files.isReadable(config)
                && dataDirectoryIn(config).filter(named -> isSame(named, data)).isPresent();
    }

    private static Optional<Path> dataDirectoryIn(Path config) {
        ConfigFiles files = new ConfigFiles();
        files.read(config);
        return files.get("data_directory").map(entry -> Path.of(entry.value()));
    }

    /** Whether its settings have it read tables and indexes past the page cache. */
    public boolean usesDirectIo() {
        return SettingValues.isDirectForData(
                configured(List.of("debug_io_direct")).getOrDefault("debug_io_direct", ""));
    }
}

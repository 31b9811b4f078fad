package pgahead.postgres.scratch;

import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import pgahead.host.SystemFiles;
import pgahead.postgres.datadir.DataDirectory;
import pgahead.postgres.settings.Feature;

/** The settings that cut a copy off. They go on its command line, which overrides every file and include, and changes none. */
final class CopySettings {
    private static final List<String> PRELOADS =
            List.of("shared_preload_libraries", "session_preload_libraries", "local_preload_libraries");

    /** Huge pages are reserved for the original, and POSIX shared memory would need the right to write beside its own in /dev/shm. */
    private static final List<String> ALWAYS = List.of("""
            listen_addresses= port=5432 unix_socket_group= unix_socket_permissions=0700 bonjour=off ssl=off external_pid_file=
            huge_pages=off dynamic_shared_memory_type=sysv
            archive_mode=off archive_cleanup_command= recovery_end_command= restore_command= primary_conninfo= hot_standby=on
            synchronous_standby_names= max_logical_replication_workers=0 autovacuum=off
            default_transaction_read_only=on logging_collector=off log_destination=stderr
            log_min_duration_statement=-1 log_statement=none log_min_error_statement=panic""".split("\\s", -1));

    private CopySettings() {}

    /** Each is {@code name=value}. */
    static List<String> of(DataDirectory data, Path socketDirectory, List<String> unloadedLibraries) {
        List<String> options = new ArrayList<>(ALWAYS);
        PRELOADS.forEach(name -> options.add(name + "="));
        options.add(CopiedCluster.UNLOADED_LIBRARIES + "=" + String.join(",", unloadedLibraries));
        options.add("log_line_prefix=[%p] ");
        // The configuration may be the original's, and name its directories.
        options.addAll(List.of(
                "data_directory=" + data.path(),
                "unix_socket_directories=" + socketDirectory,
                "hba_file=" + socketDirectory.resolve("hba.conf"),
                "ident_file=" + socketDirectory.resolve("ident.conf")));
        data.configFile().ifPresent(file -> options.add("config_file=" + file));
        if (!Feature.STATISTICS_IN_MEMORY.isIn(data.version())) {
            options.add("stats_temp_directory=pg_stat_tmp");
        }
        if (!Feature.PROMOTION_WITHOUT_TRIGGER_FILE.isIn(data.version())) {
            // A standby removes the file when it finds it, and so would take a promotion from the original.
            options.add("promote_trigger_file=");
        }
        // cp -L puts directories in place of the links, and recovery stops at those. Servers before 13.8 and 14.5 lack
        // the setting.
        if (SystemFiles.list(data.path().resolve("pg_tblspc")).stream()
                .anyMatch(entry -> Files.isDirectory(entry, LinkOption.NOFOLLOW_LINKS))) {
            options.add("allow_in_place_tablespaces=on");
        }
        if (Feature.SLOT_SYNCHRONISATION.isIn(data.version())) {
            options.add("sync_replication_slots=off");
        }
        if (Feature.QUERY_IDS.isIn(data.version())) {
            // The libraries that would turn this on are not loaded.
            options.add("compute_query_id=on");
        }
        if (Feature.LOGIN_TRIGGERS.isIn(data.version())) {
            options.add("event_triggers=off");
        }
        return options;
    }

    /** By their bare names. */
    static List<String> preloadedLibraries(DataDirectory data) {
        return data.configured(PRELOADS).values().stream()
                .flatMap(Pattern.compile(",")::splitAsStream)
                .map(library -> library.replaceAll(".*/|[\"\\s]|\\.so\\b", ""))
                .filter(library -> !library.isEmpty())
                .distinct()
                .toList();
    }
}

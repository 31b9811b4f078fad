package pgahead.replay.follow;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import pgahead.postgres.settings.Setting;
import pgahead.postgres.settings.SettingValues;
import pgahead.wal.WalReader;

/**
 * How the server recovers.
 *
 * @param prefetchesItself whether replay reads ahead on its own
 * @param timeline {@code recovery_target_timeline}, or {@code current} in crash recovery, which ignores the setting
 * @param restoreCommand empty if there is none, or crash recovery ignores it
 */
record RecoverySettings(long sharedBufferBlocks, boolean prefetchesItself, String timeline, String restoreCommand) {
    static final List<String> FIXED_AT_START = List.of("shared_buffers", "recovery_target_timeline");
    static final List<String> NAMES = Stream.concat(
                    FIXED_AT_START.stream(),
                    Stream.of("recovery_prefetch", "maintenance_io_concurrency", "restore_command"))
            .toList();

    private static final long DEFAULT_SHARED_BUFFER_BLOCKS = 16_384;

    static RecoverySettings of(Map<String, String> values, int version, boolean recoversFromElsewhere) {
        return new RecoverySettings(
                (long) SettingValues.number(values.getOrDefault("shared_buffers", ""), "8kB")
                        .orElse(DEFAULT_SHARED_BUFFER_BLOCKS),
                Setting.RECOVERY_PREFETCH.existsIn(version)
                        && !is(values, Setting.RECOVERY_PREFETCH, "off")
                        && !is(values, Setting.MAINTENANCE_IO_CONCURRENCY, "0"),
                recoversFromElsewhere
                        ? values.getOrDefault("recovery_target_timeline", "latest")
                                .strip()
                        : "current",
                recoversFromElsewhere ? values.getOrDefault("restore_command", "") : "");
    }

    /** Has a reader take the line of history that the server will. */
    void chooseTimeline(WalReader.Builder reader, ReplayWatcher.OnTimeline replay) {
        if (timeline.equals("current")) {
            reader.timeline(replay.id());
        } else if (timeline.matches("[1-9]\\d{0,9}|0[0-7]{1,11}|0[xX]\\p{XDigit}{1,8}")) {
            reader.timeline(Long.decode(timeline));
        } else {
            reader.newestTimelineFrom(replay.id(), replay.lsn());
        }
    }

    private static boolean is(Map<String, String> values, Setting setting, String value) {
        return SettingValues.canonical(setting, values.getOrDefault(setting.settingName(), ""))
                .equals(Optional.of(value));
    }
}

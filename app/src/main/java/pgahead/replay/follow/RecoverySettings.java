package pgahead.replay.follow;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import pgahead.postgres.datadir.ControlFile;
import pgahead.postgres.datadir.DataDirectory;
import pgahead.postgres.settings.Setting;
import pgahead.postgres.settings.SettingValues;
import pgahead.util.BadInputException;

/**
 * What the server's files say about how it recovers.
 *
 * @param timeline empty if it follows the newest
 * @param archive the directory that {@code restore_command} copies or unzips from, if it is that simple
 */
record RecoverySettings(
        long sharedBufferBlocks,
        boolean directIo,
        boolean prefetchesItself,
        OptionalLong timeline,
        boolean restores,
        Optional<Path> archive) {
    private static final long DEFAULT_SHARED_BUFFER_BLOCKS = 16_384;
    private static final Pattern SIMPLE_RESTORE = Pattern.compile(
            "\\s*(?:\\S*/)?(?:cp|gunzip|gzip|zcat|cat|test|\\[)\\s.*?(?:\"(/[^\"%]*)\"?|'(/[^'%]*)'?|(?<=[\\s<])(/[^\\s%]*))/%f.*");

    static RecoverySettings read(DataDirectory data, ControlFile control, Consumer<String> notes) {
        Map<String, String> values = Map.of();
        boolean directIo = false;
        try {
            directIo = data.usesDirectIo();
            values = data.configured(
                    List.of("shared_buffers", "recovery_prefetch", "recovery_target_timeline", "restore_command"));
        } catch (BadInputException unreadable) {
            notes.accept("assuming default settings, since " + unreadable.getMessage());
        }
        String target = values.getOrDefault("recovery_target_timeline", "latest");
        String restore = data.recoversFromElsewhere() ? values.getOrDefault("restore_command", "") : "";
        return new RecoverySettings(
                (long) SettingValues.number(values.getOrDefault("shared_buffers", ""), "8kB")
                        .orElse(DEFAULT_SHARED_BUFFER_BLOCKS),
                directIo,
                Setting.RECOVERY_PREFETCH.existsIn(data.version())
                        && !SettingValues.canonical(
                                        Setting.RECOVERY_PREFETCH, values.getOrDefault("recovery_prefetch", ""))
                                .equals(Optional.of("off")),
                target.equals("current")
                        ? OptionalLong.of(control.timeline())
                        : target.matches("[1-9]\\d{0,9}")
                                ? OptionalLong.of(Long.parseLong(target))
                                : OptionalLong.empty(),
                !restore.isBlank(),
                archiveIn(restore).filter(Files::isDirectory));
    }

    static Optional<Path> archiveIn(String restoreCommand) {
        Matcher command = SIMPLE_RESTORE.matcher(restoreCommand);
        return command.matches()
                ? Stream.of(command.group(1), command.group(2), command.group(3))
                        .filter(Objects::nonNull)
                        .map(Path::of)
                        .findFirst()
                : Optional.empty();
    }
}

package pgahead.postgres.scratch;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import pgahead.postgres.datadir.ControlFile;
import pgahead.postgres.datadir.DataDirectory;
import pgahead.util.BadInputException;
import pgahead.util.InputFiles;
import pgahead.util.Units;
import pgahead.wal.Lsn;
import pgahead.wal.SegmentName;
import pgahead.wal.WalException;
import pgahead.wal.WalReader;

/** Finds the links that a copy's recovery would make: those of {@code tablespace_map}, and those that its WAL creates. */
final class CopyRecovery {
    /** Where replay begins. */
    private record Start(long timeline, long lsn) {}

    private static final Pattern MAP_LINE = Pattern.compile("(\\d{1,10}) (.+)");
    private static final Pattern LABEL_START =
            Pattern.compile("START WAL LOCATION: (\\p{XDigit}{1,8}/\\p{XDigit}{1,8}) \\(file (\\p{XDigit}{8})");
    private static final int TABLESPACE_MANAGER = 5;
    private static final int CREATE_TABLESPACE = 0;

    private CopyRecovery() {}

    static void requireInside(DataDirectory data) throws IOException {
        Path copy = data.path();
        ControlFile control = data.control();
        Path label = copy.resolve("backup_label");
        Path map = copy.resolve("tablespace_map");
        // Without a label the server ignores the map.
        if (Files.exists(label) && Files.exists(map)) {
            requireMapInside(map, copy, "PG_" + data.version() + "_" + control.catalogVersion());
        }
        Start start = Files.exists(label) ? startIn(label) : new Start(control.timeline(), control.redoLsn());
        Path wal = copy.resolve("pg_wal");
        if (!scan(wal, start)) {
            throw new BadInputException(
                    wal + " lacks the WAL that the copy needs to start, from "
                            + SegmentName.holding(start.timeline(), start.lsn(), control.segmentBytes())
                            + " to the end of the backup. Unpack the backup's pg_wal.tar there, or fetch those files from the archive");
        }
        // A standby may go on to any later timeline.
        for (long timeline : timelinesAfter(start.timeline(), wal)) {
            scan(wal, new Start(timeline, start.lsn()));
        }
        if (Files.exists(copy.resolve("recovery.signal"))) {
            throw new BadInputException(
                    copy
                            + " has a recovery.signal, and the copy may not read an archive. If it is a restored backup that you can spare,"
                            + " remove that file: it then recovers from its own pg_wal, which must reach the end of the backup");
        }
    }

    private static void requireMapInside(Path map, Path copy, String versionDirectory) throws IOException {
        List<String> lines = InputFiles.readText(map, Units.MB).lines().toList();
        for (int index = 0; index < lines.size(); index++) {
            if (lines.get(index).isEmpty()) {
                continue;
            }
            Matcher entry = MAP_LINE.matcher(lines.get(index));
            if (!entry.matches() || entry.group(2).contains("\0")) {
                throw new BadInputException(
                        map + ":" + (index + 1) + " is not a tablespace's OID, a space and a directory");
            }
            String oid = entry.group(1);
            Path target = copy.resolve("pg_tblspc").resolve(entry.group(2));
            // Versions differ in how they read a backslash, so a path with one is not trusted.
            if (entry.group(2).contains("\\")
                    || !Files.isDirectory(target.resolve(versionDirectory))
                    || !target.toRealPath().startsWith(copy)) {
                throw new BadInputException(map + " puts tablespace " + oid + " in " + entry.group(2)
                        + ", and the copy does not hold it there: recovery could overwrite the original's. Unpack the backup's "
                        + oid + ".tar into " + copy.resolve("tablespaces").resolve(oid) + ", and change line "
                        + (index + 1) + " of the map to: " + oid + " ../tablespaces/" + oid);
            }
        }
    }

    private static Start startIn(Path label) {
        Matcher start = LABEL_START.matcher(InputFiles.readText(label, Units.MB));
        if (!start.lookingAt()) {
            throw new BadInputException(label + " is damaged: it does not begin with START WAL LOCATION");
        }
        return new Start(Long.parseLong(start.group(2), 16), Lsn.parse(start.group(1)));
    }

    /** Returns whether there is a record at the start. Dropping a tablespace goes through its link, which has been checked. */
    private static boolean scan(Path wal, Start start) throws IOException {
        Optional<WalReader> opened = open(wal, start);
        if (opened.isEmpty()) {
            return false;
        }
        try (WalReader reader = opened.get()) {
            boolean found = false;
            while (reader.next()) {
                found = true;
                if (reader.record().resourceManager() == TABLESPACE_MANAGER
                        && reader.record().type() == CREATE_TABLESPACE) {
                    throw new BadInputException("the WAL in " + wal + " has a CREATE TABLESPACE, at "
                            + Lsn.format(reader.record().lsn())
                            + ", and replaying it would write to the original's directory for that tablespace."
                            + " Run CHECKPOINT on the original, and take a new copy");
                }
            }
            return found;
        }
    }

    private static Optional<WalReader> open(Path wal, Start start) throws IOException {
        try {
            return Optional.of(WalReader.builder(wal)
                    .timeline(start.timeline())
                    .startAt(start.lsn())
                    .open());
        } catch (WalException none) {
            return Optional.empty();
        }
    }

    private static List<Long> timelinesAfter(long timeline, Path wal) throws IOException {
        try (Stream<Path> files = Files.list(wal)) {
            return files.flatMap(file -> SegmentName.parse(String.valueOf(file.getFileName())).stream())
                    .map(SegmentName::timeline)
                    .filter(other -> other > timeline)
                    .distinct()
                    .toList();
        }
    }
}

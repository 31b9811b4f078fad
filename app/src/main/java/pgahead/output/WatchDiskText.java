package pgahead.output;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import pgahead.util.Units;
import pgahead.watch.Step;
import pgahead.watch.WatchResult;
import pgahead.watch.disk.DiskLimit;
import pgahead.watch.disk.DiskLoad;

/** The words for what {@code watch} found of the disk, the memory and the follower. What a step says is not said again here. */
record WatchDiskText(WatchResult result) {
    List<Part.Entry> entries() {
        return Stream.of(
                        Optional.of(Part.Entry.of("Disk", figures() + " " + state())),
                        aboutMemory().map(text -> Part.Entry.of("Memory", text)),
                        aboutFollower().map(text -> Part.Entry.of("index follow", text)))
                .flatMap(Optional::stream)
                .toList();
    }

    Optional<Chart> memoryChart() {
        long unitBytes = result.memoryCurve().stream().anyMatch(point -> point.extraBytes() >= 4 * Units.GB)
                ? Units.GB
                : Units.MB;
        return Optional.of(
                        new Chart(
                                "What more memory would save",
                                Chart.Axis.linear("Extra memory, " + (unitBytes == Units.GB ? "GB" : "MB")),
                                Chart.Axis.linear("Reads removed, %"),
                                List.of(Chart.Series.line(
                                        "Of the reads that reach the disk",
                                        result.memoryCurve(),
                                        point -> (double) point.extraBytes() / (double) unitBytes,
                                        point -> 100 * point.readsRemovedShare())),
                                result.steps().stream()
                                        .flatMap(step -> step.extraBytes().stream())
                                        .map(bytes -> new Chart.Mark(
                                                (double) bytes / (double) unitBytes, "the size in the steps"))
                                        .toList(),
                                "From pages that left the kernel's cache and were read again. It ends where the watch was too short to tell."))
                .filter(_ -> !result.memoryCurve().isEmpty());
    }

    static String inWords(DiskLimit limit) {
        return Units.series(Stream.concat(
                        limit.iops().map(iops -> roughly(iops) + " IOPS").stream(),
                        limit.mbPerS().map(mbPerS -> roughly(mbPerS) + " MB/s").stream())
                .toList());
    }

    private static String roughly(double value) {
        return Units.format("%,.0f", BigDecimal.valueOf(value).round(new MathContext(2)));
    }

    private String figures() {
        return result.disk()
                .map(disk -> Units.format(
                        disk.device().isPresent()
                                ? "%s reads a second and %s MB/s on %4$s, at %3$s a read."
                                : "At most %s reads a second and %s MB/s, at %s or more a read.",
                        Units.format("%,.0f", disk.readsPerS()),
                        Units.number(disk.mbPerS()),
                        Units.duration(disk.readMs()),
                        disk.device().orElse("")))
                .orElse("Its reads cannot be told from those that the kernel's cache serves.");
    }

    private String state() {
        return switch (result.diskState()) {
            case AT_LIMIT ->
                (result.disk().filter(disk -> disk.readingShare() < 0.5).isPresent()
                                ? "While sessions wait, it is at "
                                : "It is at ")
                        + result.diskLimit().map(WatchDiskText::nameOf).orElse("its limit")
                        + ", so no I/O setting gets more from it.";
            case HAS_ROOM ->
                result.disk()
                        .flatMap(disk -> result.diskLimit()
                                .filter(disk::isBoundBy)
                                .map(limit -> "While sessions wait, that is " + Units.percent(disk.usedShareOf(limit))
                                        + " of " + nameOf(limit) + "."))
                        .orElse("It is not at its limit"
                                + (result.diskLimit().isPresent()
                                        ? "."
                                        : ", but may be near it. With --disk-iops, the gains below allow for that."));
            case UNDETERMINED ->
                "Whether it is at its limit cannot be told"
                        + (hasStep(Step.Action.FIND_LIMIT) || result.diskLimit().isPresent()
                                ? ""
                                : " without --disk-iops and --disk-throughput")
                        + (result.disk().flatMap(DiskLoad::device).isPresent() ? "." : ", through SQL alone.");
        };
    }

    private static String nameOf(DiskLimit limit) {
        return switch (limit.source()) {
            case GIVEN -> "the limit that you gave";
            case PROFILE -> "the limit in its profile";
            case SEEN -> "its limit of " + inWords(limit);
            case BURST -> "the " + inWords(limit) + " that it reaches in a burst";
        };
    }

    private Optional<String> aboutMemory() {
        return Optional.of(
                        switch (result.memory().state()) {
                            case NOT_SEEN ->
                                "To see what more would save, run watch on the server's host, as its user.";
                            case FILLING ->
                                "The cache was still filling, so more would not help yet. After a restart, pgahead warm fills it sooner.";
                            case TOO_SHORT ->
                                "The watch was too short to tell what more would save."
                                        + result.memory()
                                                .secondsNeeded()
                                                .map(seconds -> " It would take about " + timeOf(seconds) + ".")
                                                .orElse("");
                            case MEASURED ->
                                result.memoryCurve().stream()
                                        .reduce((_, last) -> last)
                                        .map(most -> Units.size(most.extraBytes()) + " more would remove "
                                                + Units.percent(most.readsRemovedShare()) + " of the reads."
                                                + (result.savings().endsEarly()
                                                        ? " A longer watch would tell what more saves."
                                                        : ""))
                                        .orElse("");
                        })
                .filter(text -> !text.isEmpty()
                        && !hasStep(Step.Action.ADD_MEMORY)
                        && !(result.managed() && result.memoryCurve().isEmpty()));
    }

    private static String timeOf(double seconds) {
        return seconds < 5400 ? (long) Math.ceil(seconds / 60) + " min" : Math.round(seconds / 3600) + " h";
    }

    private Optional<String> aboutFollower() {
        return switch (result.follower()) {
            case IMPOSSIBLE -> Optional.empty();
            case RUNNING -> Optional.of("It is running, and its own log says what is still waited for.");
            case POSSIBLE ->
                result.followableShare()
                        .filter(_ -> !hasStep(Step.Action.FOLLOW) && !hasStep(Step.Action.FIND_LIMIT))
                        .map(_ -> "It would remove next to none of this wait.");
        };
    }

    private boolean hasStep(Step.Action action) {
        return result.steps().stream().anyMatch(step -> step.action() == action);
    }
}

package pgahead.output;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import pgahead.host.Machine;
import pgahead.util.Units;

/** How root sets the kernel's {@code read_ahead_kb}, now and at every boot. {@link Machine} has checked the file's name, and {@code Advice} the value. */
record ReadAheadCommands(String kb, Machine machine) {
    private static final Pattern BLOCK_DEVICE = Pattern.compile("/sys/block/([^/]+)/.*");

    /** Sentences, each followed by its command if there is one. */
    List<Part> parts() {
        return machine.readAheadFile().map(this::partsFor).orElse(List.of());
    }

    private List<Part> partsFor(String file) {
        List<Part> parts = new ArrayList<>(List.of(
                new Part.Paragraph("This is a setting of the kernel. To change it now, run:"),
                new Part.Code("echo " + kb + " | sudo tee '" + file + "'")));
        Matcher device = BLOCK_DEVICE.matcher(file);
        if (device.matches()) {
            parts.add(
                    new Part.Paragraph(
                            "To keep it after a reboot, add a udev rule. If the device's name can change between boots, match its ENV{ID_SERIAL} in place of KERNEL."));
            parts.add(new Part.Code(Units.format(
                    "echo 'ACTION==\"add|change\", SUBSYSTEM==\"block\", KERNEL==\"%1$s\", ATTR{queue/read_ahead_kb}=\"%2$s\"' | sudo tee '/etc/udev/rules.d/99-pgahead-%1$s.rules'",
                    device.group(1), kb)));
        } else if (file.startsWith("/sys/fs/btrfs/")) {
            parts.add(new Part.Paragraph("To keep it after a reboot, have cron set it:"));
            parts.add(new Part.Code(
                    "echo '@reboot root echo " + kb + " >" + file + "' | sudo tee -a /etc/cron.d/pgahead"));
        } else {
            parts.add(new Part.Paragraph(
                    "That file's name changes with every mount, so set it again after each. For NFS, nfs=" + kb
                            + " and nfs4=" + kb + " in the [nfsrahead] section of /etc/nfs.conf do that."));
        }
        return parts;
    }

    /** For a file that cannot hold commands. */
    String asComments(String comment) {
        return parts().stream()
                .map(part -> comment
                        + (part instanceof Part.Code(String command)
                                ? "   " + command
                                : " " + ((Part.Paragraph) part).text())
                        + "\n")
                .collect(Collectors.joining());
    }
}

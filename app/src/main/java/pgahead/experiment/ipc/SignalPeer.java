package pgahead.experiment.ipc;

import java.io.IOException;
import pgahead.linux.SignalBox;

/** The far end of {@link SignalEcho}. It ends when its standard input does, and so cannot outlive its parent. */
final class SignalPeer {
    static final String READY = "ready ";
    static final String SWITCHED = "switched";
    static final int SPIN = 's';
    static final int SLEEP = 'z';

    private static volatile boolean spinning;

    private SignalPeer() {}

    /** Takes the process id and thread id to answer. */
    public static void main(String[] arguments) throws IOException {
        long processId = Long.parseLong(arguments[0]);
        long threadId = Long.parseLong(arguments[1]);
        SignalBox box = new SignalBox();
        Thread.ofPlatform().daemon().start(SignalPeer::obey);
        System.out.println(READY + box.threadId());
        while (true) {
            if (box.receive(spinning ? 0 : 1)) {
                SignalBox.send(processId, threadId);
            }
        }
    }

    private static void obey() {
        try {
            for (int order = System.in.read(); order >= 0; order = System.in.read()) {
                spinning = order == SPIN;
                System.out.println(SWITCHED);
            }
        } catch (IOException parentGone) {
            // The same as the end of input.
        }
        Runtime.getRuntime().halt(0);
    }
}

package afterpass.core;

import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import javax.swing.SwingUtilities;

/** Waits on conditions, and runs checks on the UI thread. */
final class Waiting {
    private static final Duration PATIENCE = Duration.ofSeconds(90);

    private Waiting() {}

    /** Until the answer is neither null nor false. */
    static <T> T until(String what, Callable<T> probe) throws Exception {
        Instant deadline = Instant.now().plus(PATIENCE);
        while (Instant.now().isBefore(deadline)) {
            T answer = probe.call();
            if (answer != null && !Boolean.FALSE.equals(answer)) {
                return answer;
            }
            Thread.sleep(20);
        }
        throw new AssertionError("Waited in vain for " + what);
    }

    static <T> T onUi(Callable<T> work) throws Exception {
        FutureTask<T> task = new FutureTask<>(work);
        SwingUtilities.invokeLater(task);
        return task.get();
    }
}

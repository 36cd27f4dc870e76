package afterpass.core;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;

/** The client's threads. The UI thread only ever hands work over, and never waits. */
final class Threads implements AutoCloseable {
    private static final ThreadFactory FACTORY = work -> {
        Thread thread = new Thread(work, "Afterpass");
        thread.setDaemon(true);
        return thread;
    };

    private final Ide ide;
    private final ExecutorService pool = Executors.newCachedThreadPool(FACTORY);
    private final ScheduledExecutorService serial =
            new ScheduledThreadPoolExecutor(1, FACTORY, new ThreadPoolExecutor.DiscardPolicy());

    Threads(Ide ide) {
        this.ide = ide;
    }

    ExecutorService pool() {
        return pool;
    }

    /** After all earlier work of this kind. Connecting and disconnecting happen here. */
    void inTurn(Duration delay, Runnable work) {
        serial.schedule(() -> reporting(work::run), delay.toMillis(), TimeUnit.MILLISECONDS);
    }

    /** For work that may wait for a person or for the server. A failure is shown. */
    void inBackground(Work work) {
        inTurn(Duration.ZERO, () -> pool.execute(() -> reporting(work)));
    }

    /** Runs {@code work} once, a while after the first of any number of calls. */
    Runnable gathering(Duration delay, Runnable work) {
        AtomicBoolean isDue = new AtomicBoolean();
        return () -> {
            if (!isDue.getAndSet(true)) {
                inTurn(delay, () -> {
                    isDue.set(false);
                    work.run();
                });
            }
        };
    }

    void onUi(Runnable work) {
        ide.onUiThread(() -> {
            if (!serial.isShutdown()) {
                work.run();
            }
        });
    }

    /** Waits for the UI thread's answer. */
    <T> T askUi(Callable<T> question) throws Failure {
        FutureTask<T> answer = new FutureTask<>(question);
        onUi(answer);
        try {
            return answer.get();
        } catch (InterruptedException closing) {
            Thread.currentThread().interrupt();
            throw new CancellationException();
        } catch (ExecutionException error) {
            if (error.getCause() instanceof Failure failure) {
                throw failure;
            }
            throw new IllegalStateException(error.getCause());
        }
    }

    void awaitUi(Work work) throws Failure {
        askUi(() -> {
            work.run();
            return null;
        });
    }

    void show(Message message) {
        onUi(() -> ide.show(message));
    }

    boolean isClosed() {
        return serial.isShutdown();
    }

    @Override
    public void close() {
        serial.shutdownNow();
        pool.shutdownNow();
    }

    /** An executor would swallow what is thrown. */
    private void reporting(Work work) {
        try {
            work.run();
        } catch (Failure failure) {
            show(new Message(Message.Level.ERROR, failure.getMessage(), List.of()));
        } catch (RuntimeException bug) {
            if (!isClosed()) {
                System.getLogger("afterpass").log(System.Logger.Level.WARNING, "Unexpected failure", bug);
                String text = "The plugin failed: " + bug + "\nThe IDE's log has the details.";
                show(new Message(Message.Level.ERROR, text, List.of()));
            }
        }
    }

    /** Work that can fail in a way that a person should hear of. */
    interface Work {
        void run() throws Failure;
    }
}

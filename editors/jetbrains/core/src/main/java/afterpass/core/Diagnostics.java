package afterpass.core;

import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.eclipse.lsp4j.Diagnostic;
import org.eclipse.lsp4j.PublishDiagnosticsParams;

/** What one connection has published for each file. */
final class Diagnostics {
    /** While a check catches up with typing, waiting keeps the marks from flickering. */
    private static final Duration PATIENCE = Duration.ofSeconds(2);

    private final Map<Path, PublishDiagnosticsParams> published = new HashMap<>();
    /** Files that were drawn without their diagnostics, because those came too late. */
    private final Set<Path> missed = new HashSet<>();

    /** Returns whether the file has to be drawn again. */
    synchronized boolean put(Path file, PublishDiagnosticsParams latest) {
        List<Diagnostic> old = of(file);
        published.put(file, latest);
        notifyAll();
        return missed.remove(file) || !old.equals(latest.getDiagnostics());
    }

    synchronized Set<Path> files() {
        return Set.copyOf(published.keySet());
    }

    /** Those of exactly this text, or none. */
    synchronized List<Diagnostic> await(Path file, String text, Documents documents) throws InterruptedException {
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        while (!of(file).isEmpty()
                && !documents.text(file, published.get(file).getVersion()).equals(Optional.of(text))) {
            long left = deadline - System.nanoTime();
            if (left <= 0) {
                missed.add(file);
                return List.of();
            }
            TimeUnit.NANOSECONDS.timedWait(this, left);
        }
        return of(file);
    }

    private List<Diagnostic> of(Path file) {
        return published.containsKey(file) ? published.get(file).getDiagnostics() : List.of();
    }
}

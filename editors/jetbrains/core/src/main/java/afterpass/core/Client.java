package afterpass.core;

import afterpass.core.protocol.Action;
import afterpass.core.protocol.Item;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.eclipse.lsp4j.Range;

/** Afterpass for one project. Every method but {@link #problems} returns at once, on any thread. */
public final class Client implements AutoCloseable {
    private static final Duration TYPING = Duration.ofMillis(50);
    private static final Duration INSPECTING = Duration.ofMillis(500);

    private final Ide ide;
    private final Threads threads;
    private final Board board;
    private final Supervisor supervisor;
    private final Performer performer;
    private final Runnable synchronizeSoon;
    private final Runnable submitSoon;

    /** Does nothing until {@link #reconnect}. */
    public Client(Ide ide) {
        this(ide, Supervisor.Tuning.USUAL);
    }

    Client(Ide ide, Supervisor.Tuning tuning) {
        this.ide = ide;
        threads = new Threads(ide);
        board = new Board(threads, this::perform);
        supervisor = new Supervisor(ide, threads, board, this::inspectionsChanged, tuning);
        performer = new Performer(ide, threads, supervisor::link, board::snapshot);
        synchronizeSoon =
                threads.gathering(TYPING, () -> ifConnected(it -> it.documents().synchronize()));
        submitSoon = threads.gathering(INSPECTING, () -> ifConnected(this::submitInspections));
    }

    /** Starts the server, in place of any that runs. */
    public void reconnect() {
        supervisor.restart();
    }

    /** The settings, or the trust in the project, have changed. */
    public void settingsChanged() {
        supervisor.reconfigure();
    }

    /** A file was opened, edited, saved, renamed or closed. */
    public void buffersChanged() {
        synchronizeSoon.run();
    }

    public void foldersChanged() {
        ifConnected(it -> it.documents().synchronizeFolders());
    }

    public void inspectionsChanged() {
        submitSoon.run();
    }

    public Snapshot snapshot() {
        return board.snapshot();
    }

    /** Calls the view on the UI thread, now and after each change. Returns the way to stop. */
    public Runnable watch(Consumer<Snapshot> view) {
        return board.watch(view);
    }

    public void perform(Path worktree, Action action) {
        threads.inBackground(() -> performer.perform(worktree, action));
    }

    /** Takes the palette's action of a kind, in the worktree of the current file, which may be null. */
    public void perform(String kind, Path file) {
        threads.inBackground(() -> {
            Snapshot now = snapshot();
            Path worktree = worktreeOf(now, file);
            Action action = now.sidebars()
                    .get(worktree)
                    .action(kind)
                    .orElseThrow(
                            () -> new Failure("That cannot be done now", "The Afterpass tool window shows what can."));
            performer.perform(worktree, action);
        });
    }

    /** Whether a file is in one of the worktrees. */
    public boolean covers(Path file) {
        return snapshot().sidebars().keySet().stream().anyMatch(file::startsWith);
    }

    /** Takes {@code start} or {@code add-to-scope} for the lines between two offsets. */
    public void performOnSelection(String kind, Path file, CharSequence text, int start, int end) {
        threads.inBackground(() -> {
            Link link = supervisor.link().orElseThrow(Failure::notConnected);
            Range selection = new Lines(text.toString()).range(start, end);
            new CodeActions(link, threads, performer)
                    .takeOnSelection(worktreeOf(snapshot(), file), file, selection, kind);
        });
    }

    /** Goes to a row's place, or else takes its default action. */
    public void open(Path worktree, Item item) {
        if (item.place() != null) {
            threads.onUi(
                    () -> ide.open(Uris.path(item.place().uri()), item.place().line()));
        } else {
            item.defaultAction().ifPresent(it -> perform(worktree, it));
        }
    }

    /** The findings in a buffer's text. Waits for the server: call it in the background, holding no lock. */
    public List<Problem> problems(Path file, CharSequence text) {
        Optional<Link> link = supervisor.link();
        if (link.isEmpty()) {
            return List.of();
        }
        try {
            Path worktree = snapshot().worktreeOf(file).orElse(file.getParent());
            return new CodeActions(link.get(), threads, performer).problems(worktree, file, text.toString());
        } catch (InterruptedException cancelled) {
            Thread.currentThread().interrupt();
            return List.of();
        }
    }

    /** Sessions go on in the daemon. */
    @Override
    public void close() {
        threads.close();
        supervisor.close();
    }

    private void ifConnected(Consumer<Link> work) {
        threads.inBackground(() -> supervisor.link().ifPresent(work));
    }

    private void submitInspections(Link link) {
        snapshot().sidebars().forEach((worktree, sidebar) -> {
            try {
                link.inspections().submit(worktree, sidebar, false);
            } catch (Failure failure) {
                // Nobody asked for it. An action that needs them sends them again, and shows a failure.
                System.getLogger("afterpass").log(System.Logger.Level.INFO, failure.getMessage());
            }
        });
    }

    private static Path worktreeOf(Snapshot now, Path file) throws Failure {
        return now.worktreeOf(file)
                .orElseThrow(() -> now.sidebars().isEmpty()
                        ? Failure.notConnected()
                        : new Failure(
                                "This project has several repositories",
                                "Open a file of one, or use the tool window."));
    }
}

package afterpass.core;

import afterpass.core.protocol.Sidebar;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.eclipse.lsp4j.MessageParams;
import org.eclipse.lsp4j.MessageType;
import org.eclipse.lsp4j.PublishDiagnosticsParams;
import org.eclipse.lsp4j.WorkspaceFolder;

/** Keeps a connection up. An outage gets one message, however many tries it takes. */
final class Supervisor implements AutoCloseable {
    private static final int RETRIES = 6;
    /** A connection that ends sooner belongs to the same outage, so a crash loop ends. */
    private static final Duration SETTLED = Duration.ofSeconds(30);

    private final Ide ide;
    private final Threads threads;
    private final Board board;
    private final Runnable changedFilesMoved;
    private final Tuning tuning;
    private final List<Offer> remedies;
    private volatile Link link;
    private volatile Connection connection;

    // Only used in turn.
    private int restarts;
    private int retries;
    private Message outage;
    private Launch launched;

    Supervisor(Ide ide, Threads threads, Board board, Runnable changedFilesMoved, Tuning tuning) {
        this.ide = ide;
        this.threads = threads;
        this.board = board;
        this.changedFilesMoved = changedFilesMoved;
        this.tuning = tuning;
        remedies = List.of(
                new Offer("Reconnect", this::restart), new Offer("Settings", () -> threads.onUi(ide::openSettings)));
    }

    Optional<Link> link() {
        return Optional.ofNullable(link);
    }

    void restart() {
        threads.inTurn(Duration.ZERO, () -> {
            restarts++;
            retries = 0;
            endOutage();
            outage = null;
            disconnect();
            board.reset(Snapshot.State.STARTING, "Starting Afterpass…", List.of());
            connect();
        });
    }

    /** Restarts if that could make a difference. */
    void reconfigure() {
        threads.inTurn(Duration.ZERO, () -> {
            if (link == null || !wanted().equals(launched)) {
                restart();
            }
        });
    }

    @Override
    public synchronized void close() {
        link = null;
        if (connection != null) {
            connection.close();
            connection = null;
        }
    }

    private Launch wanted() {
        return new Launch(ide.settings().get(Settings.Key.BINARY), ide.isTrusted());
    }

    private void connect() {
        launched = wanted();
        try {
            Link opened = open();
            Instant start = Instant.now();
            link = opened;
            endOutage();
            opened.connection().ended().thenRun(() -> threads.inTurn(Duration.ZERO, () -> lost(opened, start)));
            opened.documents().synchronize();
        } catch (Failure failure) {
            disconnect();
            if (retries > 0 && retries < RETRIES) {
                retry();
            } else {
                giveUp(failure.getMessage());
            }
        }
    }

    private Link open() throws Failure {
        Map<String, String> environment = ide.environment();
        Path binary = Binary.find(launched.binary(), environment);
        List<WorkspaceFolder> folders = Documents.workspaceFolders(ide.folders());
        if (folders.isEmpty()) {
            throw new Failure("This project has no folder on this computer", "Open a folder of a git repository.");
        }
        Listener listener = new Listener();
        Connection started =
                new Connection(binary, Uris.path(folders.get(0).getUri()), environment, listener, threads.pool());
        adopt(started);
        listener.source = started;
        started.initialize(folders, launched.isTrusted(), tuning.protocolVersion());
        board.reset(
                Snapshot.State.CONNECTED, "No folder of this project is in a git repository.", remedies.subList(0, 1));
        Documents documents = new Documents(ide, started.server(), folders);
        return new Link(started, documents, listener.diagnostics, new Inspections(ide, started));
    }

    /** The project may have closed while the process started. */
    private synchronized void adopt(Connection started) {
        connection = started;
        if (threads.isClosed()) {
            close();
        }
    }

    private void disconnect() {
        Link old = link;
        close();
        if (old != null) {
            old.diagnostics().files().forEach(this::redraw);
        }
    }

    private void lost(Link ended, Instant start) {
        if (link != ended) {
            return;
        }
        disconnect();
        if (Duration.between(start, Instant.now()).compareTo(SETTLED) > 0) {
            retries = 0;
            outage = null;
        }
        String remedy = "\nIf it keeps stopping, `afterpass daemon status` in the project names its log.";
        if (retries < RETRIES) {
            tell(
                    Message.Level.WARNING,
                    "The Afterpass daemon has stopped. Reconnecting; a session can be resumed." + remedy);
            retry();
        } else {
            giveUp("The Afterpass daemon has stopped " + (RETRIES + 1) + " times in a row." + remedy);
        }
    }

    private void retry() {
        board.reset(Snapshot.State.RECONNECTING, outage.text(), remedies);
        int restartsBefore = restarts;
        threads.inTurn(tuning.firstPause().multipliedBy(1L << retries++), () -> {
            if (restarts == restartsBefore) {
                connect();
            }
        });
    }

    private void giveUp(String text) {
        board.reset(Snapshot.State.FAILED, text, remedies);
        tell(Message.Level.ERROR, text);
    }

    private void tell(Message.Level level, String text) {
        if (outage == null) {
            outage = new Message(level, text, remedies);
            threads.show(outage);
        }
    }

    /** A warning stays, or a quick reconnect would take it away unread. */
    private void endOutage() {
        if (outage != null && outage.level() == Message.Level.ERROR) {
            outage.outdated().complete(null);
        }
    }

    private void redraw(Path file) {
        threads.onUi(() -> ide.problemsChanged(file));
    }

    /** Each pause before a retry is twice the last. */
    record Tuning(int protocolVersion, Duration firstPause) {
        static final Tuning USUAL = new Tuning(Connection.PROTOCOL_VERSION, Duration.ofMillis(500));
    }

    private record Launch(String binary, boolean isTrusted) {}

    /** Takes news in turn, so after {@code initialize} and never from a connection that was replaced. */
    private final class Listener implements News {
        private final Diagnostics diagnostics = new Diagnostics();
        private Connection source;

        @Override
        public void sidebarChanged(SidebarChanged changed) {
            ifCurrent(() -> {
                Path worktree = Uris.path(changed.worktree());
                Sidebar old = board.snapshot().sidebars().get(worktree);
                board.put(worktree, changed.sidebar());
                if (changed.sidebar() != null
                        && (old == null
                                || !old.changed().equals(changed.sidebar().changed()))) {
                    changedFilesMoved.run();
                }
            });
        }

        @Override
        public void publishDiagnostics(PublishDiagnosticsParams published) {
            ifCurrent(() -> {
                Path file = Uris.path(published.getUri());
                if (diagnostics.put(file, published)) {
                    redraw(file);
                }
            });
        }

        @Override
        public void showMessage(MessageParams message) {
            Message.Level level = message.getType() == MessageType.Error
                    ? Message.Level.ERROR
                    : message.getType() == MessageType.Warning ? Message.Level.WARNING : Message.Level.INFORMATION;
            ifCurrent(() -> threads.show(new Message(level, message.getMessage(), List.of())));
        }

        private void ifCurrent(Runnable work) {
            threads.inTurn(Duration.ZERO, () -> {
                if (source == connection) {
                    work.run();
                }
            });
        }
    }
}

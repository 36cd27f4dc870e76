package afterpass.core;

import afterpass.core.protocol.Action;
import afterpass.core.protocol.FileVersions;
import afterpass.core.protocol.Sidebar;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.eclipse.lsp4j.ExecuteCommandParams;
import org.eclipse.lsp4j.WorkspaceEdit;

/** Takes any action, in the steps that docs/protocol.md gives. Runs in the background. */
final class Performer {
    private final Ide ide;
    private final Threads threads;
    private final Supplier<Optional<Link>> link;
    private final Supplier<Snapshot> snapshot;
    /** Tokens, so that an impatient second click does nothing. */
    private final Set<String> underWay = ConcurrentHashMap.newKeySet();

    Performer(Ide ide, Threads threads, Supplier<Optional<Link>> link, Supplier<Snapshot> snapshot) {
        this.ide = ide;
        this.threads = threads;
        this.link = link;
        this.snapshot = snapshot;
    }

    void perform(Path worktree, Action action) throws Failure {
        if (!underWay.add(action.token())) {
            return;
        }
        Optional<Server.Acted> acted;
        try {
            Optional<Server.Act> act = ask(worktree, action);
            acted = act.isEmpty() ? Optional.empty() : Optional.of(send(worktree, action, act.get()));
        } finally {
            underWay.remove(action.token());
        }
        if (acted.isPresent()) {
            present(action, acted.get());
        }
    }

    void apply(String title, WorkspaceEdit edit, Link source) throws Failure {
        Edits edits = new Edits(edit, source.documents());
        threads.awaitUi(() -> edits.apply(title, ide));
    }

    /** Empty if the person cancels. */
    private Optional<Server.Act> ask(Path worktree, Action action) throws Failure {
        Settings settings = ide.settings();
        Map<String, Object> session = settings.forSession();
        Action.Input input = action.input();
        String text = null;
        List<Path> paths = List.of();
        if (input != null) {
            if ("paths".equals(input.kind())) {
                paths = threads.askUi(() -> ide.askPaths(input.prompt(), worktree));
            } else {
                text = threads.askUi(() -> ide.askText(action.title(), input.prompt(), input.options()))
                        .orElse(null);
            }
            if (text == null && paths.isEmpty()) {
                return Optional.empty();
            }
        }
        if (action.confirmation() != null && !threads.askUi(() -> ide.confirm(action.title(), action.confirmation()))) {
            return Optional.empty();
        }
        String run = settings.isOn(Settings.Key.IGNORE_SELECTED_RUN)
                ? null
                : threads.askUi(ide::selectedRun).orElse(null);
        return Optional.of(new Server.Act(
                action.token(), text, paths.stream().map(Uris::of).toList(), session, run));
    }

    private Server.Acted send(Path worktree, Action action, Server.Act act) throws Failure {
        // Only now: a dialog may have outlived a connection.
        Link current = connected();
        if (action.saves()) {
            save(worktree);
        }
        current.documents().synchronize();
        Sidebar sidebar = snapshot.get().sidebars().get(worktree);
        if (action.saves() && sidebar != null) {
            current.inspections().submit(worktree, sidebar, true);
        }
        Connection connection = current.connection();
        try {
            ExecuteCommandParams command = new ExecuteCommandParams("afterpass.act", List.of(act));
            Object result =
                    connection.await(connection.server().getWorkspaceService().executeCommand(command));
            return connection.read(result, Server.Acted.class);
        } finally {
            if (action.saves() && !threads.isClosed()) {
                ide.reload(worktree);
            }
        }
    }

    private void save(Path worktree) throws Failure {
        List<Path> unsaved = ide.buffers().entrySet().stream()
                .filter(it -> !it.getValue().isSaved() && it.getKey().startsWith(worktree))
                .map(Map.Entry::getKey)
                .toList();
        threads.awaitUi(() -> unsaved.forEach(ide::save));
        try {
            ide.finishSaving();
        } catch (IOException error) {
            throw new Failure("A file could not be saved: " + error.getMessage(), "Save it, then try again.");
        }
    }

    private void present(Action action, Server.Acted acted) throws Failure {
        if (!acted.diff().isEmpty()) {
            List<FileVersions> files = acted.diff().stream()
                    .map(it -> new FileVersions(
                            it.file(), Edits.withLineFeeds(it.before()), Edits.withLineFeeds(it.after())))
                    .toList();
            threads.onUi(() -> ide.showDiff(files));
        }
        if (acted.edit() != null) {
            apply(action.title(), acted.edit(), connected());
        }
    }

    private Link connected() throws Failure {
        return link.get().orElseThrow(Failure::notConnected);
    }
}

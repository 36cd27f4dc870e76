package afterpass.core;

import afterpass.core.protocol.Action;
import afterpass.core.protocol.Sidebar;
import java.nio.file.Path;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/** Holds the latest snapshot, tells the views of it, and shows each notice once. */
final class Board {
    private final Threads threads;
    private final BiConsumer<Path, Action> perform;
    private final List<Consumer<Snapshot>> views = new CopyOnWriteArrayList<>();
    private final Map<Path, Shown> notices = new HashMap<>();
    private volatile Snapshot snapshot =
            new Snapshot(Snapshot.State.STARTING, "Starting Afterpass…", List.of(), Map.of());

    Board(Threads threads, BiConsumer<Path, Action> perform) {
        this.threads = threads;
        this.perform = perform;
    }

    Snapshot snapshot() {
        return snapshot;
    }

    Runnable watch(Consumer<Snapshot> view) {
        views.add(view);
        threads.onUi(() -> view.accept(snapshot));
        return () -> views.remove(view);
    }

    /** Takes the sidebars away, since their buttons would do nothing. */
    synchronized void reset(Snapshot.State state, String note, List<Offer> remedies) {
        // An ending's id is counted by its connection, and the next may use it again.
        notices.values().forEach(it -> it.message().outdated().complete(null));
        notices.clear();
        publish(new Snapshot(state, note, remedies, Map.of()));
    }

    /** A null sidebar removes the worktree. */
    synchronized void put(Path worktree, Sidebar sidebar) {
        Map<Path, Sidebar> sidebars = new TreeMap<>(snapshot.sidebars());
        sidebars.compute(worktree, (key, old) -> sidebar);
        publish(new Snapshot(
                snapshot.state(), snapshot.note(), snapshot.remedies(), Collections.unmodifiableMap(sidebars)));
        announce(worktree, sidebar == null ? null : sidebar.notice());
    }

    private void announce(Path worktree, Sidebar.Notice notice) {
        Shown last = notices.get(worktree);
        if (last != null && notice != null && last.id().equals(notice.id())) {
            return;
        }
        if (last != null) {
            last.message().outdated().complete(null);
        }
        if (notice != null) {
            List<Offer> offers = notice.actions().stream()
                    .map(it -> new Offer(it.title(), () -> perform.accept(worktree, it)))
                    .toList();
            Message.Level level = notice.isWarning() ? Message.Level.WARNING : Message.Level.INFORMATION;
            Message message = new Message(level, notice.text(), offers);
            notices.put(worktree, new Shown(notice.id(), message));
            threads.show(message);
        }
    }

    private void publish(Snapshot latest) {
        snapshot = latest;
        threads.onUi(() -> views.forEach(view -> view.accept(snapshot)));
    }

    private record Shown(String id, Message message) {}
}

package afterpass.core;

import afterpass.core.protocol.Sidebar;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/** All that is drawn at one moment. Without sidebars, {@code note} says why there are none. */
public record Snapshot(State state, String note, List<Offer> remedies, Map<Path, Sidebar> sidebars) {
    private static final List<String> URGENCY = List.of("running", "near-limit", "needs-you");

    /** For the status bar: that of the worktree that most needs a look. */
    public Sidebar.Status status() {
        return sidebars.values().stream()
                .max(Comparator.comparingInt(it -> URGENCY.indexOf(it.status().tone())))
                .map(this::named)
                .orElseGet(() -> new Sidebar.Status(state.words, note, state.tone));
    }

    /** By file, the changed lines that no test ran, from 1. */
    public Map<Path, List<Integer>> uncovered() {
        return sidebars.values().stream()
                .flatMap(it -> it.uncovered().stream())
                .collect(Collectors.toMap(
                        it -> Uris.path(it.uri()), Sidebar.Uncovered::lines, (first, second) -> first));
    }

    /** The innermost worktree around a file, or else the only one. The file may be null. */
    Optional<Path> worktreeOf(Path file) {
        return sidebars.keySet().stream()
                .filter(it -> sidebars.size() == 1 || file != null && file.startsWith(it))
                .max(Comparator.comparingInt(Path::getNameCount));
    }

    private Sidebar.Status named(Sidebar sidebar) {
        Sidebar.Status status = sidebar.status();
        String name = sidebars.size() > 1 ? sidebar.name() + ": " : "";
        return new Sidebar.Status(name + status.text(), status.tooltip(), status.tone());
    }

    /** How the connection stands. */
    public enum State {
        STARTING("starting", "idle"),
        CONNECTED("no repository", "idle"),
        RECONNECTING("reconnecting", "offline"),
        FAILED("not running", "offline");

        private final String words;
        private final String tone;

        State(String words, String tone) {
            this.words = words;
            this.tone = tone;
        }
    }
}

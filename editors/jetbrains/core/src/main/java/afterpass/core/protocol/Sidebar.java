package afterpass.core.protocol;

import java.util.List;
import java.util.Optional;

/**
 * All that is shown of one worktree. Kinds, icons and tones are strings, since a later server may
 * send new ones.
 */
public record Sidebar(
        String name,
        Status status,
        List<Section> sections,
        List<Action> actions,
        List<String> changed,
        List<Uncovered> uncovered,
        Notice notice) {

    /** The palette's action of a kind, if it is on offer. */
    public Optional<Action> action(String kind) {
        return actions.stream().filter(it -> it.kind().equals(kind)).findFirst();
    }

    /** For the status bar. */
    public record Status(String text, String tooltip, String tone) {}

    /** A heading and its rows. */
    public record Section(String kind, String title, List<Item> items) {}

    /** Changed lines that no test ran, from 1. */
    public record Uncovered(String uri, List<Integer> lines) {}

    /** To be shown once. */
    public record Notice(String id, String text, boolean isWarning, List<Action> actions) {}
}

package afterpass.core.protocol;

import java.util.List;
import java.util.Optional;

/** A row of the sidebar. Its description, tooltip, icon and place may be null. */
public record Item(
        String id,
        String label,
        String description,
        String tooltip,
        String icon,
        Place place,
        List<Action> actions,
        List<Item> children,
        boolean expanded) {

    public boolean isButton() {
        return "button".equals(icon) && !actions.isEmpty();
    }

    /** Whether one click takes its default action. */
    public boolean isLink() {
        return place == null && defaultAction().isPresent();
    }

    /** What opening a row without a place does. */
    public Optional<Action> defaultAction() {
        return actions.stream().findFirst().filter(it -> isButton() || "diff".equals(it.kind()));
    }

    /** The line counts from 1. */
    public record Place(String uri, int line) {}
}

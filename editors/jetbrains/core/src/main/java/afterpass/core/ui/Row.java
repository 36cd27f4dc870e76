package afterpass.core.ui;

import afterpass.core.Client;
import afterpass.core.Offer;
import afterpass.core.protocol.Item;
import afterpass.core.protocol.Sidebar;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** An item in the tree. Worktrees and sections are headings, made up as items. */
record Row(Path worktree, Item item, boolean isHeading) {

    static List<Row> of(Map<Path, Sidebar> sidebars) {
        List<Row> rows = new ArrayList<>();
        sidebars.forEach((worktree, sidebar) -> {
            List<Item> sections = sidebar.sections().stream()
                    .map(it -> heading(it.kind(), it.title(), null, it.items()))
                    .toList();
            List<Item> top = sidebars.size() == 1
                    ? sections
                    : List.of(heading("", sidebar.name(), sidebar.status().text(), sections));
            top.forEach(it -> rows.add(new Row(worktree, it, true)));
        });
        return rows;
    }

    /** The same from one sidebar to the next. */
    String key() {
        return worktree + "\n" + item.id();
    }

    List<Row> children() {
        return item.children().stream()
                .map(it -> new Row(worktree, it, item.id().isEmpty()))
                .toList();
    }

    /** All that there is to read. */
    String details() {
        String tooltip = Objects.toString(item.tooltip(), item.label());
        return tooltip.equals(item.label()) && item.description() != null
                ? tooltip + "\n" + item.description()
                : tooltip;
    }

    List<Offer> offers(Client client) {
        return item.actions().stream()
                .map(it -> new Offer(it.title(), () -> client.perform(worktree, it)))
                .toList();
    }

    /** For type-ahead and screen readers. */
    @Override
    public String toString() {
        return item.label();
    }

    private static Item heading(String id, String label, String description, List<Item> children) {
        return new Item(id, label, description, null, null, null, List.of(), children, true);
    }
}

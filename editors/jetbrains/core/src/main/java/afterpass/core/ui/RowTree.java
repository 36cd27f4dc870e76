package afterpass.core.ui;

import afterpass.core.Client;
import java.awt.Rectangle;
import java.awt.event.InputEvent;
import java.awt.event.KeyEvent;
import java.awt.event.MouseAdapter;
import java.awt.event.MouseEvent;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import javax.swing.JMenuItem;
import javax.swing.JPopupMenu;
import javax.swing.JTree;
import javax.swing.KeyStroke;
import javax.swing.SwingUtilities;
import javax.swing.tree.DefaultMutableTreeNode;
import javax.swing.tree.DefaultTreeModel;
import javax.swing.tree.TreePath;
import javax.swing.tree.TreeSelectionModel;

/** The sidebar's tree. Folds and the selection stay with a row's id, also across a reconnect. */
final class RowTree extends JTree {
    private final Client client;
    private final DefaultMutableTreeNode root = new DefaultMutableTreeNode();
    private final DefaultTreeModel model = new DefaultTreeModel(root);
    /** Only those that the person changed. */
    private final Map<String, Boolean> folds = new HashMap<>();

    private String selectedKey;
    private boolean isUpdating;

    RowTree(Client client) {
        this.client = client;
        setModel(model);
        setRootVisible(false);
        setShowsRootHandles(true);
        setScrollsOnExpand(false);
        setCellRenderer(new RowRenderer());
        getSelectionModel().setSelectionMode(TreeSelectionModel.SINGLE_TREE_SELECTION);
        getAccessibleContext().setAccessibleName("Afterpass");
        addTreeSelectionListener(event -> {
            if (!isUpdating) {
                selectedKey = selected().map(Row::key).orElse(null);
            }
        });
        addMouseListener(new Clicks());
        bind(KeyEvent.VK_ENTER, 0, () -> selected().ifPresent(this::open));
        bind(KeyEvent.VK_CONTEXT_MENU, 0, this::showMenuAtSelection);
        bind(KeyEvent.VK_F10, InputEvent.SHIFT_DOWN_MASK, this::showMenuAtSelection);
    }

    Optional<Row> selected() {
        return rowOf(getSelectionPath());
    }

    void setRows(List<Row> rows) {
        isUpdating = true;
        merge(root, rows);
        expandPath(new TreePath(root));
        restoreBelow(new TreePath(root));
        isUpdating = false;
    }

    @Override
    protected void setExpandedState(TreePath path, boolean isExpanded) {
        super.setExpandedState(path, isExpanded);
        if (!isUpdating) {
            rowOf(path).ifPresent(row -> folds.put(row.key(), isExpanded));
        }
    }

    /** Keeps the nodes where it can, since a running session sends a sidebar every second. */
    private void merge(DefaultMutableTreeNode parent, List<Row> rows) {
        Set<String> keys = rows.stream().map(Row::key).collect(Collectors.toSet());
        for (int index = 0; index < rows.size() || index < parent.getChildCount(); index++) {
            while (index < parent.getChildCount()
                    && !keys.contains(rowAt(parent, index).key())) {
                model.removeNodeFromParent(child(parent, index));
            }
            if (index < rows.size()) {
                Row row = rows.get(index);
                keys.remove(row.key());
                if (index == parent.getChildCount()
                        || !rowAt(parent, index).key().equals(row.key())) {
                    model.insertNodeInto(new DefaultMutableTreeNode(row), parent, index);
                } else if (!rowAt(parent, index).equals(row)) {
                    child(parent, index).setUserObject(row);
                    model.nodeChanged(child(parent, index));
                }
                merge(child(parent, index), row.children());
            }
        }
    }

    private void restoreBelow(TreePath parent) {
        DefaultMutableTreeNode node = (DefaultMutableTreeNode) parent.getLastPathComponent();
        for (int index = 0; index < node.getChildCount(); index++) {
            Row row = rowAt(node, index);
            TreePath path = parent.pathByAddingChild(child(node, index));
            if (row.key().equals(selectedKey) && !isPathSelected(path)) {
                setSelectionPath(path);
            }
            if (folds.getOrDefault(row.key(), row.item().expanded())) {
                expandPath(path);
                restoreBelow(path);
            } else if (isExpanded(path)) {
                collapsePath(path);
            }
        }
    }

    private void open(Row row) {
        client.open(row.worktree(), row.item());
    }

    private void bind(int key, int modifiers, Runnable work) {
        registerKeyboardAction(event -> work.run(), KeyStroke.getKeyStroke(key, modifiers), WHEN_FOCUSED);
    }

    private void showMenuAtSelection() {
        Rectangle bounds = getPathBounds(getSelectionPath());
        if (bounds != null) {
            showMenu(bounds.x, bounds.y + bounds.height);
        }
    }

    private void showMenu(int x, int y) {
        JPopupMenu menu = new JPopupMenu();
        selected().ifPresent(row -> row.offers(client).forEach(it -> menu.add(Plain.button(new JMenuItem(), it))));
        if (menu.getComponentCount() > 0) {
            menu.show(this, x, y);
        }
    }

    private static DefaultMutableTreeNode child(DefaultMutableTreeNode parent, int index) {
        return (DefaultMutableTreeNode) parent.getChildAt(index);
    }

    private static Row rowAt(DefaultMutableTreeNode parent, int index) {
        return (Row) child(parent, index).getUserObject();
    }

    private static Optional<Row> rowOf(TreePath path) {
        return Optional.ofNullable(path)
                .map(it -> (Row) ((DefaultMutableTreeNode) it.getLastPathComponent()).getUserObject());
    }

    private final class Clicks extends MouseAdapter {
        private String pressedKey;

        @Override
        public void mousePressed(MouseEvent event) {
            pressedKey = rowOf(pathAt(event)).map(Row::key).orElse(null);
            offerMenu(event);
        }

        @Override
        public void mouseReleased(MouseEvent event) {
            offerMenu(event);
        }

        /** A link takes only a first click on itself: by the second, another may be in its place. */
        @Override
        public void mouseClicked(MouseEvent event) {
            rowOf(pathAt(event))
                    .filter(row ->
                            SwingUtilities.isLeftMouseButton(event) && row.key().equals(pressedKey))
                    .filter(row -> row.item().isLink()
                            ? event.getClickCount() == 1 && getPathForLocation(event.getX(), event.getY()) != null
                            : event.getClickCount() == 2)
                    .ifPresent(RowTree.this::open);
        }

        private void offerMenu(MouseEvent event) {
            if (event.isPopupTrigger()) {
                pressedKey = null;
                setSelectionPath(pathAt(event));
                showMenu(event.getX(), event.getY());
            }
        }

        /** Anywhere in the row's width. */
        private TreePath pathAt(MouseEvent event) {
            TreePath path = getClosestPathForLocation(event.getX(), event.getY());
            Rectangle bounds = getPathBounds(path);
            return bounds != null && bounds.contains(bounds.x, event.getY()) ? path : null;
        }
    }
}

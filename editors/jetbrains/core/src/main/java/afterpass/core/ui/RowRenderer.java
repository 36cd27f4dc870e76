package afterpass.core.ui;

import afterpass.core.protocol.Item;
import java.awt.BorderLayout;
import java.awt.Color;
import java.awt.Component;
import java.awt.Font;
import java.awt.KeyboardFocusManager;
import java.util.Objects;
import javax.swing.BorderFactory;
import javax.swing.JLabel;
import javax.swing.JPanel;
import javax.swing.JTree;
import javax.swing.UIManager;
import javax.swing.tree.DefaultMutableTreeNode;
import javax.swing.tree.TreeCellRenderer;

/** Draws a row: its icon, its label and, fainter, its description. */
final class RowRenderer implements TreeCellRenderer {
    private final JPanel panel = new JPanel(new BorderLayout(8, 0));
    private final JLabel label = Plain.component(new JLabel());
    private final JLabel description = Plain.component(new JLabel());

    RowRenderer() {
        panel.setOpaque(false);
        panel.setBorder(BorderFactory.createEmptyBorder(2, 0, 2, 4));
        panel.add(label, BorderLayout.WEST);
        panel.add(description, BorderLayout.CENTER);
        label.setIconTextGap(6);
    }

    @Override
    public Component getTreeCellRendererComponent(
            JTree tree,
            Object node,
            boolean isSelected,
            boolean isExpanded,
            boolean isLeaf,
            int index,
            boolean hasFocus) {
        if (((DefaultMutableTreeNode) node).getUserObject() instanceof Row row) {
            Item item = row.item();
            // The permanent owner, since a menu borrows the focus and the row stays lit.
            boolean isFocused =
                    KeyboardFocusManager.getCurrentKeyboardFocusManager().getPermanentFocusOwner() == tree;
            Color selected = isSelected && isFocused ? UIManager.getColor("Tree.selectionForeground") : null;
            label.setText(item.label());
            label.setIcon(Glyph.of(item));
            label.setFont(tree.getFont().deriveFont(row.isHeading() ? Font.BOLD : Font.PLAIN));
            label.setForeground(
                    Objects.requireNonNullElse(selected, item.isLink() ? Hue.BLUE.color() : tree.getForeground()));
            Glyph.setTakesTextColor(label, selected != null);
            description.setText(item.description());
            description.setFont(tree.getFont());
            description.setForeground(Objects.requireNonNullElse(selected, Hue.FAINT.color()));
            panel.getAccessibleContext()
                    .setAccessibleName(item.label() + " " + Objects.toString(item.description(), ""));
            // Without a window, nothing else makes the layout forget the last row's widths.
            panel.invalidate();
        }
        return panel;
    }
}

package afterpass.core.ui;

import afterpass.core.Client;
import afterpass.core.Snapshot;
import java.awt.BorderLayout;
import java.awt.Dimension;
import java.util.List;
import javax.swing.BorderFactory;
import javax.swing.JComponent;
import javax.swing.JPanel;
import javax.swing.JScrollPane;
import javax.swing.JSplitPane;

/** The tool window: the tree above the selected row's details, or else why there is no tree. */
public final class SidebarPanel extends JPanel {
    private static final String HINT = "Select a row to read all of it and to see its actions.";

    private final Client client;
    private final RowTree tree;
    private final DetailsPanel details = new DetailsPanel();
    private final DetailsPanel absence = new DetailsPanel();
    private final JSplitPane split;

    public SidebarPanel(Client client) {
        super(new BorderLayout());
        this.client = client;
        tree = new RowTree(client);
        tree.addTreeSelectionListener(event -> showDetails());
        JScrollPane rows = Plain.scrolling(tree);
        rows.setPreferredSize(new Dimension(380, 300));
        details.setPreferredSize(new Dimension(380, 150));
        details.setMinimumSize(new Dimension(0, 60));
        absence.setPreferredSize(new Dimension(380, 170));
        split = new JSplitPane(JSplitPane.VERTICAL_SPLIT, true, rows, details);
        split.setResizeWeight(1);
        split.setBorder(BorderFactory.createEmptyBorder());
        add(split, BorderLayout.CENTER);
        add(absence, BorderLayout.NORTH);
        draw(client.snapshot());
    }

    /** For {@link Client#watch}. */
    public void draw(Snapshot snapshot) {
        boolean hasRows = !snapshot.sidebars().isEmpty();
        split.setVisible(hasRows);
        absence.setVisible(!hasRows);
        absence.setContent(snapshot.note(), snapshot.remedies(), snapshot.remedies());
        tree.setRows(Row.of(snapshot.sidebars()));
        showDetails();
    }

    public JComponent focusTarget() {
        return tree;
    }

    private void showDetails() {
        tree.selected()
                .ifPresentOrElse(
                        row -> details.setContent(row.details(), row.item().actions(), row.offers(client)),
                        () -> details.setContent(HINT, List.of(), List.of()));
    }
}

package afterpass.core.ui;

import afterpass.core.Html;
import afterpass.core.Snapshot;
import afterpass.core.protocol.Sidebar;
import java.awt.Color;
import java.awt.event.MouseAdapter;
import java.awt.event.MouseEvent;
import javax.swing.BorderFactory;
import javax.swing.JLabel;
import javax.swing.SwingUtilities;

/** The status bar's budget indicator. */
public final class StatusLabel extends JLabel {
    private String tone = "";

    public StatusLabel(Runnable openSidebar) {
        Plain.component(this);
        setBorder(BorderFactory.createEmptyBorder(0, 6, 0, 6));
        addMouseListener(new MouseAdapter() {
            @Override
            public void mouseClicked(MouseEvent event) {
                if (SwingUtilities.isLeftMouseButton(event)) {
                    openSidebar.run();
                }
            }
        });
    }

    /** For {@link Client#watch}. */
    public void draw(Snapshot snapshot) {
        Sidebar.Status status = snapshot.status();
        tone = status.tone();
        setText("Afterpass: " + status.text());
        setToolTipText(Html.of(status.tooltip()));
        setIcon(Glyph.named(
                switch (tone) {
                    case "running" -> "running";
                    case "near-limit" -> "warning";
                    case "needs-you" -> "question";
                    case "offline" -> "error";
                    default -> null;
                }));
        repaint();
    }

    @Override
    public Color getForeground() {
        return "near-limit".equals(tone) ? Hue.AMBER.color() : super.getForeground();
    }
}

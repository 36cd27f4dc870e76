package afterpass.core.ui;

import afterpass.core.Offer;
import java.awt.BorderLayout;
import java.awt.Container;
import java.awt.Dimension;
import java.awt.FlowLayout;
import java.awt.Rectangle;
import java.awt.event.ComponentAdapter;
import java.awt.event.ComponentEvent;
import java.util.List;
import javax.swing.BorderFactory;
import javax.swing.JButton;
import javax.swing.JPanel;
import javax.swing.JTextArea;

/** A text in full, above the buttons that go with it. */
final class DetailsPanel extends JPanel {
    private final JTextArea text = Plain.paragraph("");
    private final JPanel buttons = new JPanel(new WrappingLayout());
    private Object offered;

    DetailsPanel() {
        super(new BorderLayout(0, 4));
        setBorder(BorderFactory.createEmptyBorder(8, 4, 4, 4));
        text.setBorder(BorderFactory.createEmptyBorder(0, 6, 0, 6));
        text.getAccessibleContext().setAccessibleName("Details");
        add(Plain.scrolling(text), BorderLayout.CENTER);
        add(buttons, BorderLayout.SOUTH);
        buttons.addComponentListener(new ComponentAdapter() {
            @Override
            public void componentResized(ComponentEvent event) {
                buttons.revalidate();
            }
        });
    }

    /** The buttons stay, with their focus, while {@code source} is equal. */
    void setContent(String words, Object source, List<Offer> offers) {
        if (!text.getText().equals(words)) {
            text.setText(words);
        }
        if (!source.equals(offered)) {
            offered = source;
            buttons.removeAll();
            offers.forEach(it -> buttons.add(Plain.button(new JButton(), it)));
            revalidate();
            repaint();
        }
    }

    /** FlowLayout wraps, but asks for the height of one line. */
    private static final class WrappingLayout extends FlowLayout {
        WrappingLayout() {
            super(LEADING, 6, 4);
        }

        @Override
        public Dimension preferredLayoutSize(Container target) {
            Dimension size = super.preferredLayoutSize(target);
            if (target.getWidth() > 0 && target.getComponentCount() > 0) {
                layoutContainer(target);
                Rectangle last =
                        target.getComponent(target.getComponentCount() - 1).getBounds();
                size.height = last.y + last.height + getVgap();
            }
            return size;
        }
    }
}

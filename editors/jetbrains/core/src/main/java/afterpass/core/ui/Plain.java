package afterpass.core.ui;

import afterpass.core.Offer;
import java.awt.Color;
import javax.swing.AbstractButton;
import javax.swing.BorderFactory;
import javax.swing.JComponent;
import javax.swing.JScrollPane;
import javax.swing.JTextArea;
import javax.swing.UIManager;
import javax.swing.text.DefaultCaret;

/** Components that show a repository's text as text. Swing would read one that starts with an HTML tag. */
final class Plain {
    private Plain() {}

    /** To be called before the text is set. */
    static <T extends JComponent> T component(T component) {
        component.putClientProperty("html.disable", true);
        return component;
    }

    static <T extends AbstractButton> T button(T button, Offer offer) {
        component(button).setText(offer.title());
        button.addActionListener(event -> offer.take().run());
        return button;
    }

    /** Wraps, and can be selected and copied. */
    static JTextArea paragraph(String text) {
        JTextArea area = new JTextArea(text) {
            @Override
            public void updateUI() {
                super.updateUI();
                setFont(UIManager.getFont("Label.font"));
                ((DefaultCaret) getCaret()).setUpdatePolicy(DefaultCaret.NEVER_UPDATE);
            }
        };
        area.setEditable(false);
        area.setLineWrap(true);
        area.setWrapStyleWord(true);
        area.setOpaque(false);
        area.setBorder(BorderFactory.createEmptyBorder());
        area.setCaretColor(new Color(0, true));
        area.setCaretPosition(0);
        return area;
    }

    static JScrollPane scrolling(JComponent content) {
        JScrollPane pane = new JScrollPane(content);
        pane.setBorder(BorderFactory.createEmptyBorder());
        return pane;
    }
}

package afterpass.core.ui;

import afterpass.core.protocol.Item;
import java.awt.BasicStroke;
import java.awt.Component;
import java.awt.Graphics;
import java.awt.Graphics2D;
import java.awt.RenderingHints;
import java.awt.geom.Ellipse2D;
import java.awt.geom.Path2D;
import java.util.Arrays;
import java.util.Map;
import javax.swing.Icon;
import javax.swing.JLabel;
import javax.swing.UIManager;

/** An icon, drawn with lines on a grid of 16, in the size and colours of the theme. */
public final class Glyph implements Icon {
    /** For the gutter. */
    public static final Icon UNCOVERED = new Glyph(Hue.AMBER, false, "8,2 8,14", "6,2 6,14", "7,2 7,14");

    private static final float GRID = 16;
    private static final Glyph ARROW = new Glyph(Hue.BLUE, false, "3,8 13,8", "9,4 13,8 9,12");
    private static final Glyph PLAY = new Glyph(Hue.GREEN, false, "4,2.5 13,8 4,13.5 4,2.5");
    private static final Glyph TICK = new Glyph(Hue.GREEN, false, "2.5,8.5 6,12 13.5,4");
    private static final Glyph CROSS = new Glyph(Hue.RED, false, "4,4 12,12", "12,4 4,12");
    private static final Map<String, Glyph> BY_NAME = Map.ofEntries(
            Map.entry("error", new Glyph(Hue.RED, true, "8,4.5 8,8.5", "8,11.2 8,11.4")),
            Map.entry("warning", new Glyph(Hue.AMBER, false, "8,1.5 15,14 1,14 8,1.5", "8,6 8,9.3", "8,11.6 8,11.8")),
            Map.entry("info", new Glyph(Hue.BLUE, true, "8,7.5 8,11.5", "8,4.7 8,4.9")),
            Map.entry("passed", new Glyph(Hue.GREEN, true, "5,8.3 7.2,10.5 11,6")),
            Map.entry("running", new Glyph(Hue.BLUE, true, "8,4.5 8,8 10.5,9.5")),
            Map.entry("question", new Glyph(Hue.AMBER, true, "6,6 7,4.7 9,4.7 10,6 9.7,7 8,8.3 8,9", "8,11.4 8,11.6")),
            Map.entry("command", new Glyph(Hue.AMBER, false, "2.5,4 6.5,8 2.5,12", "8.5,12 13.5,12")),
            Map.entry("file", new Glyph(Hue.FAINT, false, "3,2 9,2 13,6 13,14 3,14 3,2", "9,2 9,6 13,6")),
            Map.entry("folder", new Glyph(Hue.FAINT, false, "1.5,3 6,3 8,5 14.5,5 14.5,13 1.5,13 1.5,3")),
            Map.entry(
                    "selection", new Glyph(Hue.FAINT, false, "5,3 2,3 2,13 5,13", "11,3 14,3 14,13 11,13", "6,8 10,8")),
            Map.entry("excluded", new Glyph(Hue.FAINT, true, "3.7,12.3 12.3,3.7")));
    private static final Map<String, Glyph> BY_ACTION = Map.of(
            "start", PLAY,
            "resume", PLAY,
            "approve", TICK,
            "allow", TICK,
            "reject", CROSS,
            "deny", CROSS,
            "cancel", new Glyph(Hue.RED, false, "3.5,3.5 12.5,3.5 12.5,12.5 3.5,12.5 3.5,3.5"),
            "diff", new Glyph(Hue.BLUE, false, "8,2 8,9", "4.5,5.5 11.5,5.5", "4.5,13 11.5,13"),
            "undo", new Glyph(Hue.BLUE, false, "5.5,2.5 2.5,5.5 5.5,8.5", "2.5,5.5 11,5.5 13,7.5 13,11 11,13 6,13"),
            "add-to-scope", new Glyph(Hue.BLUE, false, "8,3 8,13", "3,8 13,8"));

    private final Hue hue;
    private final Path2D outline = new Path2D.Float();

    /** Each stroke is a list of points. */
    private Glyph(Hue hue, boolean isCircled, String... strokes) {
        this.hue = hue;
        if (isCircled) {
            outline.append(new Ellipse2D.Float(1.5f, 1.5f, 13, 13), false);
        }
        for (String stroke : strokes) {
            double[] numbers = Arrays.stream(stroke.split("[ ,]"))
                    .mapToDouble(Double::parseDouble)
                    .toArray();
            outline.moveTo(numbers[0], numbers[1]);
            for (int next = 2; next < numbers.length; next += 2) {
                outline.lineTo(numbers[next], numbers[next + 1]);
            }
        }
    }

    /** Null for a name that this version does not know. */
    static Icon named(String name) {
        return name == null ? null : BY_NAME.get(name);
    }

    static Icon of(Item item) {
        return item.isButton() ? BY_ACTION.getOrDefault(item.actions().get(0).kind(), ARROW) : named(item.icon());
    }

    @Override
    public void paintIcon(Component component, Graphics graphics, int x, int y) {
        Graphics2D pen = (Graphics2D) graphics.create();
        pen.setRenderingHint(RenderingHints.KEY_ANTIALIASING, RenderingHints.VALUE_ANTIALIAS_ON);
        pen.setRenderingHint(RenderingHints.KEY_STROKE_CONTROL, RenderingHints.VALUE_STROKE_PURE);
        pen.translate(x, y);
        pen.scale(getIconWidth() / GRID, getIconHeight() / GRID);
        pen.setStroke(new BasicStroke(1.4f, BasicStroke.CAP_ROUND, BasicStroke.JOIN_ROUND));
        pen.setColor(
                component instanceof JLabel label && Boolean.TRUE.equals(label.getClientProperty(Glyph.class))
                        ? label.getForeground()
                        : hue.color());
        pen.draw(outline);
        pen.dispose();
    }

    /** On a selection's background, only the text's own colour is sure to show. */
    static void setTakesTextColor(JLabel label, boolean takes) {
        label.putClientProperty(Glyph.class, takes);
    }

    @Override
    public int getIconWidth() {
        return Math.round(UIManager.getFont("Label.font").getSize2D() * GRID / 13);
    }

    @Override
    public int getIconHeight() {
        return getIconWidth();
    }
}

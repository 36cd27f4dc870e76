package afterpass.core;

import static afterpass.core.Waiting.onUi;
import static afterpass.core.Waiting.until;

import com.formdev.flatlaf.FlatDarkLaf;
import com.formdev.flatlaf.FlatLightLaf;
import java.awt.Component;
import java.awt.Container;
import java.awt.Point;
import java.awt.Rectangle;
import java.awt.Robot;
import java.awt.Toolkit;
import java.awt.event.InputEvent;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.imageio.ImageIO;
import javax.swing.AbstractButton;
import javax.swing.JComponent;
import javax.swing.JFrame;
import javax.swing.JTextArea;
import javax.swing.JTree;
import javax.swing.SwingUtilities;
import javax.swing.text.Position;
import javax.swing.tree.TreePath;

/** A real window, used with a real pointer and keyboard. */
final class Screen implements AutoCloseable {
    private final JFrame frame;
    private final Robot robot = new Robot();

    Screen(int width, int height, Callable<JComponent> content) throws Exception {
        frame = onUi(() -> {
            FlatLightLaf.setup();
            JFrame window = new JFrame();
            window.setUndecorated(true);
            window.setContentPane(content.call());
            window.setSize(width, height);
            window.setVisible(true);
            return window;
        });
        until("the window", () -> onUi(frame::isFocused));
    }

    <T extends Component> List<T> all(Class<T> type) {
        return Stream.concat(Stream.of(frame), Stream.of(frame.getOwnedWindows()))
                .flatMap(Screen::below)
                .filter(Component::isShowing)
                .filter(type::isInstance)
                .map(type::cast)
                .toList();
    }

    JTree tree() {
        return all(JTree.class).get(0);
    }

    /** The visible rows. */
    List<String> rows() throws Exception {
        return onUi(() -> all(JTree.class).stream()
                .flatMap(tree -> IntStream.range(0, tree.getRowCount()).mapToObj(tree::getPathForRow))
                .map(it -> it.getLastPathComponent().toString())
                .toList());
    }

    String text() throws Exception {
        return onUi(() -> all(JTextArea.class).stream().map(JTextArea::getText).collect(Collectors.joining()));
    }

    void clickRow(String start, int button, int times) throws Exception {
        until(start, () -> rows().stream().anyMatch(it -> it.startsWith(start)));
        settle();
        click(button, times, onUi(() -> {
            JTree tree = tree();
            TreePath path = tree.getNextMatch(start, 0, Position.Bias.Forward);
            tree.scrollPathToVisible(path);
            Rectangle bounds = tree.getPathBounds(path);
            Point point = new Point(bounds.x + 30, (int) bounds.getCenterY());
            SwingUtilities.convertPointToScreen(point, tree);
            return point;
        }));
    }

    void clickRow(String start) throws Exception {
        clickRow(start, InputEvent.BUTTON1_DOWN_MASK, 1);
    }

    void clickButton(String text) throws Exception {
        click(until(
                text,
                () -> onUi(() -> all(AbstractButton.class).stream()
                        .filter(it -> text.equals(it.getText()))
                        .findFirst()
                        .orElse(null))));
    }

    void click(Component component) throws Exception {
        settle();
        click(InputEvent.BUTTON1_DOWN_MASK, 1, onUi(() -> {
            Point point = component.getLocationOnScreen();
            point.translate(12, component.getHeight() / 2);
            return point;
        }));
    }

    void press(int key) throws Exception {
        robot.keyPress(key);
        robot.keyRelease(key);
        settle();
    }

    void darken() throws Exception {
        onUi(() -> {
            FlatDarkLaf.setup();
            SwingUtilities.updateComponentTreeUI(frame);
            return null;
        });
    }

    /** For a person to look at. */
    void photograph(String name) throws Exception {
        settle();
        Path folder = Files.createDirectories(Path.of(System.getProperty("screenshots")));
        ImageIO.write(
                robot.createScreenCapture(frame.getBounds()),
                "png",
                folder.resolve(name + ".png").toFile());
    }

    @Override
    public void close() {
        frame.dispose();
    }

    private void click(int button, int times, Point point) throws Exception {
        // A detour, or two clicks on one spot would be a double click.
        robot.mouseMove(point.x + 20, point.y);
        robot.mouseMove(point.x, point.y);
        for (int count = 0; count < times; count++) {
            robot.mousePress(button);
            robot.mouseRelease(button);
        }
        settle();
    }

    /** Robot's own wait for idleness takes seconds without a window manager. */
    private void settle() throws Exception {
        Toolkit.getDefaultToolkit().sync();
        robot.delay(100);
        onUi(frame::isShowing);
    }

    private static Stream<Component> below(Component component) {
        Component[] children = component instanceof Container container ? container.getComponents() : new Component[0];
        return Stream.concat(Stream.of(component), Stream.of(children).flatMap(Screen::below));
    }
}

package afterpass.core;

import static afterpass.core.Waiting.onUi;
import static afterpass.core.Waiting.until;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import afterpass.core.protocol.Item;
import afterpass.core.protocol.Sidebar;
import afterpass.core.ui.PromptPanel;
import afterpass.core.ui.SettingsPanel;
import afterpass.core.ui.SidebarPanel;
import afterpass.core.ui.StatusLabel;
import com.google.gson.Gson;
import java.awt.BorderLayout;
import java.awt.Container;
import java.awt.event.InputEvent;
import java.awt.event.KeyEvent;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import javax.swing.BorderFactory;
import javax.swing.JButton;
import javax.swing.JComponent;
import javax.swing.JMenuItem;
import javax.swing.JPanel;
import javax.swing.JTextField;
import javax.swing.JTree;
import org.junit.jupiter.api.Test;

class PanelsTest extends ClientFixture {
    private SidebarPanel sidebar;
    private StatusLabel status;

    @Test
    void aSessionIsDrivenByClicks() throws Exception {
        start("--asks", "--holds");
        ide.settings.putAll(Map.of(Settings.Key.TOKENS, "50000", Settings.Key.COST, "1", Settings.Key.ATTEMPTS, "1"));
        try (Screen screen = window()) {
            screen.clickRow("os is imported", InputEvent.BUTTON1_DOWN_MASK, 2);
            until("the jump", () -> ide.events.contains("open shop.py:4"));
            assertTrue(screen.text().contains("Nothing in this file uses os."));
            screen.photograph("findings");

            screen.clickRow("Clean up the change");
            until("the warning", () -> onUi(status::getText).contains("near the attempt limit"));
            screen.photograph("running");
            screen.click(status);
            until("the sidebar to open", () -> ide.events.contains("status clicked"));

            playground.release();
            offers("allow");
            screen.photograph("command");
            ide.answers.addAll(List.of(true, Optional.of("Raise")));
            screen.clickRow("Allow");
            offers("answer");
            screen.photograph("question");
            screen.clickRow("Answer in your own words");
            seesRow("attempts", "2. accepted");
            offers("approve");
            screen.clickRow("Patch");
            String patched = until("the diff", () -> ide.diff).get(0).after();
            screen.darken();
            screen.photograph("patch-dark");
            screen.clickRow("Approve and apply");
            until("the patch", () -> Files.readString(playground.shop).equals(patched));
        }
    }

    @Test
    void foldsAndSelectionOutlastAReconnectAndRowsOfferTheirActions() throws Exception {
        start();
        try (Screen screen = window()) {
            screen.clickRow("Edit scope");
            until("the focus", () -> onUi(() -> screen.tree().hasFocus()));
            screen.press(KeyEvent.VK_LEFT);
            until("the fold", () -> !screen.rows().contains("Add a file or folder"));
            screen.clickRow("os is imported");
            screen.press(KeyEvent.VK_ENTER);
            until("the jump", () -> ide.events.contains("open shop.py:4"));
            List<String> rows = screen.rows();

            playground.killDaemon();
            told("stopped");
            until("the same rows", () -> screen.rows().equals(rows));
            assertTrue(screen.text().contains("Nothing in this file uses os."));

            screen.clickButton("Apply the fix");
            sees("one finding", it -> it.status().text().equals("1 finding"));
            Item left = rows(checked(), "findings").stream()
                    .filter(it -> !it.actions().isEmpty())
                    .findFirst()
                    .orElseThrow();
            screen.clickRow(left.label(), InputEvent.BUTTON3_DOWN_MASK, 1);
            JMenuItem dismiss = until(
                    "the menu",
                    () -> onUi(() -> screen.all(JMenuItem.class).stream()
                            .filter(it -> it.getText().equals("Dismiss"))
                            .findFirst()
                            .orElse(null)));
            screen.photograph("menu");
            ide.answers.add(Optional.of("Callers expect None"));
            screen.click(dismiss);
            sees("no findings", it -> it.status().text().equals("no findings"));
        }
    }

    @Test
    void showsMarkupAsTextAndToleratesWhatIsNew() throws Exception {
        prepare();
        client = new Client(ide);
        String markup = "<html><b>bold</b> & more";
        Sidebar later = new Gson()
                .fromJson(
                        """
                {"name": "%1$s", "novelty": 1, "actions": [], "changed": [], "uncovered": [],
                 "status": {"text": "%1$s", "tooltip": "%1$s", "tone": "novel"},
                 "sections": [{"kind": "novel", "title": "Novel", "items": [
                   {"id": "a", "label": "%1$s", "description": "%1$s", "icon": "novel", "children": [],
                    "actions": [{"kind": "novel", "title": "%1$s", "token": ""}]}]}]}
                """
                                .formatted(markup),
                        Sidebar.class);
        Snapshot two = new Snapshot(
                Snapshot.State.CONNECTED,
                "",
                List.of(),
                new TreeMap<>(Map.of(playground.root, later, playground.outside("other"), later)));
        try (Screen screen = window()) {
            List<JComponent> drawn = onUi(() -> {
                sidebar.draw(two);
                status.draw(two);
                JTree tree = screen.tree();
                tree.setSelectionRow(2);
                Container row = (Container) tree.getCellRenderer()
                        .getTreeCellRendererComponent(
                                tree, tree.getLastSelectedPathComponent(), false, false, true, 2, false);
                JButton button = screen.all(JButton.class).stream()
                        .filter(it -> it.getText().equals(markup))
                        .findFirst()
                        .orElseThrow();
                return List.of((JComponent) row.getComponent(0), (JComponent) row.getComponent(1), button, status);
            });
            assertEquals(List.of(markup, "Novel", markup, markup, "Novel", markup), screen.rows());
            drawn.forEach(it -> assertNull(it.getClientProperty("html")));
            assertEquals("<html>&lt;html&gt;&lt;b&gt;bold&lt;/b&gt; &amp; more</html>", status.getToolTipText());
        }
    }

    @Test
    void aFailureLeadsToTheSettingsWhichMendIt() throws Exception {
        prepare();
        String binary = ide.settings.put(
                Settings.Key.BINARY, playground.outside("absent").toString());
        connect();
        try (Screen screen = window()) {
            until("the reason", () -> screen.text().contains("There is no program at"));
            screen.photograph("missing");
            screen.clickButton("Settings");
            until("the settings", () -> ide.events.contains("settings"));
        }
        try (Screen screen = new Screen(680, 380, () -> padded(new SettingsPanel()))) {
            SettingsPanel panel = screen.all(SettingsPanel.class).get(0);
            onUi(() -> {
                panel.setSettings(new Settings(Map.of(Settings.Key.BINARY, binary)));
                return null;
            });
            screen.click(screen.all(JTextField.class).get(1));
            screen.press(KeyEvent.VK_7);
            screen.clickButton("Use no model");
            until("the switch", () -> onUi(panel::settings).isOn(Settings.Key.NO_MODEL));
            screen.photograph("settings");
            ide.settings.putAll(onUi(panel::settings).values());
        }
        client.settingsChanged();
        take("start");
        offers("approve");
        assertEquals(
                Map.of(Settings.Key.BINARY, binary, Settings.Key.ATTEMPTS, "7", Settings.Key.NO_MODEL, "true"),
                ide.settings);
        assertTrue(playground
                .json("show")
                .getAsJsonObject("settings")
                .get("noModel")
                .getAsBoolean());
    }

    @Test
    void aPromptTakesAnOptionThatCanBeChanged() throws Exception {
        prepare();
        client = new Client(ide);
        List<String> options = List.of("Raise", "Return nothing");
        try (Screen screen = new Screen(460, 150, () -> padded(new PromptPanel("Should bad input fail?", options)))) {
            PromptPanel prompt = screen.all(PromptPanel.class).get(0);
            screen.clickButton("Raise");
            screen.click(prompt.focusTarget());
            screen.press(KeyEvent.VK_END);
            screen.press(KeyEvent.VK_S);
            screen.photograph("prompt");
            assertTrue(until("the answer", () -> onUi(prompt::answer).equals("Raises")));
        }
    }

    private Screen window() throws Exception {
        return new Screen(680, 880, () -> {
            sidebar = new SidebarPanel(client);
            status = new StatusLabel(() -> ide.events.add("status clicked"));
            client.watch(sidebar::draw);
            client.watch(status::draw);
            JPanel window = new JPanel(new BorderLayout());
            window.add(sidebar, BorderLayout.CENTER);
            window.add(padded(status), BorderLayout.SOUTH);
            return window;
        });
    }

    private static JPanel padded(JComponent content) {
        JPanel panel = new JPanel(new BorderLayout());
        panel.setBorder(BorderFactory.createEmptyBorder(6, 6, 6, 6));
        panel.add(content);
        return panel;
    }
}

package afterpass.core.ui;

import afterpass.core.Settings;
import java.awt.BorderLayout;
import java.awt.Font;
import java.awt.GridBagConstraints;
import java.awt.GridBagLayout;
import java.awt.Insets;
import java.util.HashMap;
import java.util.Map;
import javax.swing.JCheckBox;
import javax.swing.JComponent;
import javax.swing.JLabel;
import javax.swing.JPanel;
import javax.swing.JTextField;

/** The settings page. */
public final class SettingsPanel extends JPanel {
    private final Map<Settings.Key, JTextField> fields = new HashMap<>();
    private final Map<Settings.Key, JCheckBox> switches = new HashMap<>();
    private final JPanel form = new JPanel(new GridBagLayout());
    private int rows;

    public SettingsPanel() {
        super(new BorderLayout());
        add(form, BorderLayout.NORTH);
        addField(Settings.Key.BINARY, true);
        addHint("An absolute path. If empty, afterpass is looked for on PATH.");

        addHeading("Budget of a session");
        addField(Settings.Key.ATTEMPTS, false);
        addField(Settings.Key.TOKENS, false);
        addField(Settings.Key.COST, false);
        addField(Settings.Key.SECONDS, false);
        addHint("If empty, the limit in Afterpass's own configuration holds.");
        addSwitch(Settings.Key.NO_MODEL);

        addHeading("Tests");
        addField(Settings.Key.RUNS, true);
        addHint("Names, with commas between. They replace the selected run configuration.");
        addSwitch(Settings.Key.IGNORE_SELECTED_RUN);
    }

    /** As typed; see {@link Settings#validate}. */
    public Settings settings() {
        Map<Settings.Key, String> values = new HashMap<>();
        fields.forEach((key, field) -> values.put(key, field.getText()));
        switches.forEach((key, box) -> values.put(key, box.isSelected() ? "true" : ""));
        return new Settings(values);
    }

    public void setSettings(Settings settings) {
        fields.forEach((key, field) -> field.setText(settings.get(key)));
        switches.forEach((key, box) -> box.setSelected(settings.isOn(key)));
    }

    private void addField(Settings.Key key, boolean isWide) {
        JTextField field = new JTextField(10);
        field.setMinimumSize(field.getPreferredSize());
        field.setName(key.label());
        fields.put(key, field);
        JLabel label = new JLabel(key.label() + ":");
        label.setLabelFor(field);
        form.add(label, cell(0, 1, 4));
        GridBagConstraints cell = cell(1, 1, 4);
        cell.fill = isWide ? GridBagConstraints.HORIZONTAL : GridBagConstraints.NONE;
        addLast(field, cell);
    }

    private void addSwitch(Settings.Key key) {
        switches.put(key, new JCheckBox(key.label()));
        addLast(switches.get(key), cell(0, 2, 8));
    }

    private void addHeading(String text) {
        JLabel heading = new JLabel(text);
        heading.setFont(heading.getFont().deriveFont(Font.BOLD));
        addLast(heading, cell(0, 2, 18));
    }

    private void addHint(String text) {
        JLabel hint = new JLabel(text);
        hint.setForeground(Hue.FAINT.color());
        addLast(hint, cell(1, 1, 2));
    }

    private void addLast(JComponent component, GridBagConstraints cell) {
        cell.weightx = 1;
        form.add(component, cell);
        rows++;
    }

    private GridBagConstraints cell(int column, int width, int gapAbove) {
        GridBagConstraints cell = new GridBagConstraints();
        cell.gridx = column;
        cell.gridy = rows;
        cell.gridwidth = width;
        cell.anchor = GridBagConstraints.LINE_START;
        cell.insets = new Insets(gapAbove, 0, 0, 8);
        return cell;
    }
}

package afterpass.ide;

import afterpass.core.Failure;
import afterpass.core.Settings;
import afterpass.core.ui.SettingsPanel;
import com.intellij.ide.util.PropertiesComponent;
import com.intellij.openapi.options.Configurable;
import com.intellij.openapi.options.ConfigurationException;
import com.intellij.openapi.project.Project;
import com.intellij.openapi.project.ProjectManager;
import javax.swing.JComponent;

/** The settings page. They are the application's, so a project's files cannot choose the binary. */
public final class AfterpassConfigurable implements Configurable {
    private SettingsPanel panel;

    static Settings stored() {
        return Settings.read(PropertiesComponent.getInstance()::getValue);
    }

    @Override
    public String getDisplayName() {
        return "Afterpass";
    }

    @Override
    public JComponent createComponent() {
        panel = new SettingsPanel();
        return panel;
    }

    @Override
    public boolean isModified() {
        return !panel.settings().equals(stored());
    }

    @Override
    public void apply() throws ConfigurationException {
        try {
            panel.settings().validate();
        } catch (Failure failure) {
            throw new ConfigurationException(failure.getMessage());
        }
        panel.settings().write(PropertiesComponent.getInstance()::setValue);
        for (Project project : ProjectManager.getInstance().getOpenProjects()) {
            AfterpassService.client(project).settingsChanged();
        }
    }

    @Override
    public void reset() {
        panel.setSettings(stored());
    }

    @Override
    public void disposeUIResources() {
        panel = null;
    }
}

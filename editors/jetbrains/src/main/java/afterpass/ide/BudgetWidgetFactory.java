package afterpass.ide;

import afterpass.core.Client;
import afterpass.core.ui.StatusLabel;
import com.intellij.openapi.project.Project;
import com.intellij.openapi.wm.CustomStatusBarWidget;
import com.intellij.openapi.wm.StatusBarWidget;
import com.intellij.openapi.wm.StatusBarWidgetFactory;
import javax.swing.JComponent;

/** Puts the budget indicator in the status bar. */
public final class BudgetWidgetFactory implements StatusBarWidgetFactory {
    private static final String WIDGET = "Afterpass";

    @Override
    public String getId() {
        return WIDGET;
    }

    @Override
    public String getDisplayName() {
        return "Afterpass";
    }

    @Override
    public boolean isAvailable(Project project) {
        return true;
    }

    @Override
    public StatusBarWidget createWidget(Project project) {
        return new Widget(project, AfterpassService.client(project));
    }

    private static final class Widget implements CustomStatusBarWidget {
        private final Project project;
        private final Client client;
        private StatusLabel label;
        private Runnable stopWatching = () -> {};

        Widget(Project project, Client client) {
            this.project = project;
            this.client = client;
        }

        @Override
        public String ID() {
            return WIDGET;
        }

        /** Made here, since the widget itself may be made in the background. */
        @Override
        public JComponent getComponent() {
            if (label == null) {
                label = new StatusLabel(() -> AfterpassToolWindow.open(project));
                stopWatching = client.watch(label::draw);
            }
            return label;
        }

        @Override
        public void dispose() {
            stopWatching.run();
        }
    }
}

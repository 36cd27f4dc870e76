package afterpass.ide;

import afterpass.core.Client;
import afterpass.core.ui.SidebarPanel;
import com.intellij.openapi.project.DumbAware;
import com.intellij.openapi.project.Project;
import com.intellij.openapi.wm.ToolWindow;
import com.intellij.openapi.wm.ToolWindowFactory;
import com.intellij.openapi.wm.ToolWindowManager;
import com.intellij.ui.content.Content;

/** Puts the sidebar in a tool window. */
public final class AfterpassToolWindow implements ToolWindowFactory, DumbAware {
    @Override
    public void createToolWindowContent(Project project, ToolWindow window) {
        Client client = AfterpassService.client(project);
        SidebarPanel panel = new SidebarPanel(client);
        Content content = window.getContentManager().getFactory().createContent(panel, null, false);
        content.setPreferredFocusableComponent(panel.focusTarget());
        content.setDisposer(client.watch(panel::draw)::run);
        window.getContentManager().addContent(content);
    }

    static void open(Project project) {
        ToolWindow window = ToolWindowManager.getInstance(project).getToolWindow("Afterpass");
        if (window != null) {
            window.activate(null);
        }
    }
}

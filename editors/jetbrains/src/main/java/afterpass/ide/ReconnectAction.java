package afterpass.ide;

import com.intellij.openapi.actionSystem.AnActionEvent;
import com.intellij.openapi.project.DumbAwareAction;

/** Starts the server again, as after an update of the binary. */
public final class ReconnectAction extends DumbAwareAction {
    @Override
    public void actionPerformed(AnActionEvent event) {
        if (event.getProject() != null) {
            AfterpassService.client(event.getProject()).reconnect();
        }
    }
}

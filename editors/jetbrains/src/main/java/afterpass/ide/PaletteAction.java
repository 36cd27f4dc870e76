package afterpass.ide;

import com.intellij.openapi.actionSystem.ActionManager;
import com.intellij.openapi.actionSystem.AnActionEvent;
import com.intellij.openapi.actionSystem.CommonDataKeys;
import com.intellij.openapi.project.DumbAwareAction;
import java.nio.file.Path;

/** For Find Action and the keymap. Its id in plugin.xml ends with the kind of action that it takes. */
public final class PaletteAction extends DumbAwareAction {
    @Override
    public void actionPerformed(AnActionEvent event) {
        if (event.getProject() != null) {
            String kind = ActionManager.getInstance().getId(this).substring("Afterpass.".length());
            Path file = ProjectFiles.pathOf(event.getData(CommonDataKeys.VIRTUAL_FILE));
            AfterpassService.client(event.getProject()).perform(kind, file);
        }
    }
}

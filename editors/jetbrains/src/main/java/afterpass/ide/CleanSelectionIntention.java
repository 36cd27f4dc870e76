package afterpass.ide;

import com.intellij.ide.trustedProjects.TrustedProjects;
import com.intellij.openapi.editor.Editor;
import com.intellij.openapi.project.Project;
import com.intellij.psi.PsiFile;

/** Starts a session that may edit only the selected lines. */
public final class CleanSelectionIntention extends SelectionIntention {
    public CleanSelectionIntention() {
        super("start", "Afterpass: clean up this selection");
    }

    @Override
    public boolean isAvailable(Project project, Editor editor, PsiFile file) {
        return super.isAvailable(project, editor, file) && TrustedProjects.isProjectTrusted(project);
    }
}

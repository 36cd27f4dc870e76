package afterpass.ide;

import afterpass.core.Offer;
import com.intellij.codeInsight.intention.IntentionAction;
import com.intellij.openapi.editor.Editor;
import com.intellij.openapi.project.DumbAware;
import com.intellij.openapi.project.Project;
import com.intellij.psi.PsiFile;

/** A finding's fix or dismissal. */
record QuickFix(Offer offer) implements IntentionAction, DumbAware {
    @Override
    public String getText() {
        return offer.title();
    }

    @Override
    public String getFamilyName() {
        return "Afterpass";
    }

    @Override
    public boolean isAvailable(Project project, Editor editor, PsiFile file) {
        return true;
    }

    @Override
    public void invoke(Project project, Editor editor, PsiFile file) {
        offer.take().run();
    }

    @Override
    public boolean startInWriteAction() {
        return false;
    }
}

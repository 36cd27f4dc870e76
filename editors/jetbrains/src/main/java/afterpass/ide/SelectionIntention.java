package afterpass.ide;

import com.intellij.codeInsight.intention.IntentionAction;
import com.intellij.openapi.editor.Editor;
import com.intellij.openapi.editor.SelectionModel;
import com.intellij.openapi.fileEditor.FileDocumentManager;
import com.intellij.openapi.project.DumbAware;
import com.intellij.openapi.project.Project;
import com.intellij.psi.PsiFile;
import java.nio.file.Path;

/** An intention action on the selected lines. */
abstract class SelectionIntention implements IntentionAction, DumbAware {
    private final String kind;
    private final String title;

    SelectionIntention(String kind, String title) {
        this.kind = kind;
        this.title = title;
    }

    @Override
    public String getText() {
        return title;
    }

    @Override
    public String getFamilyName() {
        return title;
    }

    @Override
    public boolean isAvailable(Project project, Editor editor, PsiFile file) {
        Path path = editor == null ? null : pathOf(editor);
        return path != null
                && editor.getSelectionModel().hasSelection()
                && AfterpassService.client(project).covers(path);
    }

    @Override
    public void invoke(Project project, Editor editor, PsiFile file) {
        SelectionModel selection = editor.getSelectionModel();
        CharSequence text = editor.getDocument().getImmutableCharSequence();
        AfterpassService.client(project)
                .performOnSelection(
                        kind, pathOf(editor), text, selection.getSelectionStart(), selection.getSelectionEnd());
    }

    @Override
    public boolean startInWriteAction() {
        return false;
    }

    private static Path pathOf(Editor editor) {
        return ProjectFiles.pathOf(FileDocumentManager.getInstance().getFile(editor.getDocument()));
    }
}

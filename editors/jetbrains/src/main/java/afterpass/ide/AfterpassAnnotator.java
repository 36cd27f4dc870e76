package afterpass.ide;

import afterpass.core.Client;
import afterpass.core.Html;
import afterpass.core.Offer;
import afterpass.core.Problem;
import com.intellij.codeInspection.ProblemHighlightType;
import com.intellij.lang.annotation.AnnotationBuilder;
import com.intellij.lang.annotation.AnnotationHolder;
import com.intellij.lang.annotation.ExternalAnnotator;
import com.intellij.lang.annotation.HighlightSeverity;
import com.intellij.openapi.editor.Editor;
import com.intellij.openapi.project.DumbAware;
import com.intellij.openapi.util.TextRange;
import com.intellij.psi.PsiFile;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Supplier;

/** Shows the findings in the text, with their fixes and dismissals as quick fixes. */
public final class AfterpassAnnotator extends ExternalAnnotator<Supplier<List<Problem>>, List<Problem>>
        implements DumbAware {

    /** Also for a file with errors, which the default passes over. */
    @Override
    public Supplier<List<Problem>> collectInformation(PsiFile file, Editor editor, boolean hasErrors) {
        Path path = ProjectFiles.pathOf(file.getVirtualFile());
        // A template has a tree for each of its languages, and is annotated once.
        if (path == null || file.getLanguage() != file.getViewProvider().getBaseLanguage()) {
            return null;
        }
        Client client = AfterpassService.client(file.getProject());
        CharSequence text = editor.getDocument().getImmutableCharSequence();
        return () -> client.problems(path, text);
    }

    @Override
    public List<Problem> doAnnotate(Supplier<List<Problem>> problems) {
        return problems.get();
    }

    @Override
    public void apply(PsiFile file, List<Problem> problems, AnnotationHolder holder) {
        for (Problem problem : problems) {
            HighlightSeverity severity =
                    switch (problem.level()) {
                        case ERROR -> HighlightSeverity.ERROR;
                        case WARNING -> HighlightSeverity.WARNING;
                        case INFORMATION -> HighlightSeverity.WEAK_WARNING;
                    };
            AnnotationBuilder annotation = holder.newAnnotation(severity, problem.firstLine())
                    .range(new TextRange(problem.start(), problem.end()))
                    .tooltip(Html.of(problem.text()));
            if (problem.isDeadCode()) {
                annotation = annotation.highlightType(ProblemHighlightType.LIKE_UNUSED_SYMBOL);
            }
            for (Offer offer : problem.offers()) {
                annotation = annotation.withFix(new QuickFix(offer));
            }
            annotation.create();
        }
    }
}

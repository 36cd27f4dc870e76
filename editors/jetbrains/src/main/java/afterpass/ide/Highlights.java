package afterpass.ide;

import afterpass.core.Inspected;
import com.intellij.codeInsight.daemon.impl.DaemonCodeAnalyzerEx;
import com.intellij.lang.annotation.HighlightSeverity;
import com.intellij.openapi.editor.Document;
import com.intellij.openapi.project.Project;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Reads the IDE's own results. It only keeps them for open files. */
final class Highlights {
    private Highlights() {}

    static Optional<Inspected> of(Project project, Path path) {
        return ProjectFiles.openPsiFile(project, path)
                .filter(DaemonCodeAnalyzerEx.getInstanceEx(project)::isErrorAnalyzingFinished)
                .flatMap(file -> ProjectFiles.document(path))
                .map(document -> of(project, document));
    }

    private static Inspected of(Project project, Document document) {
        List<Inspected.Highlight> found = new ArrayList<>();
        DaemonCodeAnalyzerEx.processHighlights(
                document,
                project,
                HighlightSeverity.WEAK_WARNING,
                0,
                document.getTextLength(),
                it -> found.add(new Inspected.Highlight(
                        it.getActualStartOffset(),
                        it.getActualEndOffset(),
                        severity(it.getSeverity()),
                        it.getDescription(),
                        it.getInspectionToolId())));
        return new Inspected(document.getText(), found);
    }

    private static String severity(HighlightSeverity severity) {
        if (severity.compareTo(HighlightSeverity.ERROR) >= 0) {
            return "error";
        }
        return severity.compareTo(HighlightSeverity.WARNING) >= 0 ? "warning" : "information";
    }
}

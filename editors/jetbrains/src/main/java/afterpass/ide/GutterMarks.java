package afterpass.ide;

import afterpass.core.Snapshot;
import afterpass.core.ui.Glyph;
import com.intellij.openapi.editor.Document;
import com.intellij.openapi.editor.impl.DocumentMarkupModel;
import com.intellij.openapi.editor.markup.GutterIconRenderer;
import com.intellij.openapi.editor.markup.HighlighterLayer;
import com.intellij.openapi.editor.markup.MarkupModel;
import com.intellij.openapi.editor.markup.RangeHighlighter;
import com.intellij.openapi.fileEditor.FileDocumentManager;
import com.intellij.openapi.fileEditor.FileEditorManager;
import com.intellij.openapi.project.DumbAware;
import com.intellij.openapi.project.Project;
import com.intellij.openapi.vfs.VirtualFile;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import javax.swing.Icon;

/** Marks the changed lines that no test ran. Used on the UI thread. */
final class GutterMarks {
    private final Project project;
    private final Map<Path, Drawn> drawn = new HashMap<>();

    GutterMarks(Project project) {
        this.project = project;
    }

    void draw(Snapshot snapshot) {
        Map<Path, List<Integer>> uncovered = snapshot.uncovered();
        for (Path path : List.copyOf(drawn.keySet())) {
            if (!drawn.get(path).lines().equals(uncovered.get(path))) {
                drawn.remove(path).marks().forEach(RangeHighlighter::dispose);
            }
        }
        for (VirtualFile file : FileEditorManager.getInstance(project).getOpenFiles()) {
            Path path = ProjectFiles.pathOf(file);
            Document document = FileDocumentManager.getInstance().getCachedDocument(file);
            if (document != null && uncovered.containsKey(path)) {
                drawn.computeIfAbsent(path, key -> mark(document, uncovered.get(path)));
            }
        }
    }

    private Drawn mark(Document document, List<Integer> lines) {
        MarkupModel markup = DocumentMarkupModel.forDocument(document, project, true);
        List<RangeHighlighter> marks = lines.stream()
                .filter(line -> line <= document.getLineCount())
                .map(line -> markup.addLineHighlighter(line - 1, HighlighterLayer.ADDITIONAL_SYNTAX, null))
                .toList();
        marks.forEach(it -> it.setGutterIconRenderer(new Mark()));
        return new Drawn(lines, marks);
    }

    private record Drawn(List<Integer> lines, List<RangeHighlighter> marks) {}

    private static final class Mark extends GutterIconRenderer implements DumbAware {
        @Override
        public Icon getIcon() {
            return Glyph.UNCOVERED;
        }

        @Override
        public String getTooltipText() {
            return "Afterpass: no test ran this changed line";
        }

        @Override
        public boolean equals(Object other) {
            return other instanceof Mark;
        }

        @Override
        public int hashCode() {
            return Mark.class.hashCode();
        }
    }
}

package afterpass.ide;

import afterpass.core.Buffer;
import com.intellij.openapi.editor.Document;
import com.intellij.openapi.fileEditor.FileDocumentManager;
import com.intellij.openapi.fileEditor.FileEditorManager;
import com.intellij.openapi.project.Project;
import com.intellij.openapi.vfs.LocalFileSystem;
import com.intellij.openapi.vfs.VirtualFile;
import com.intellij.psi.PsiFile;
import com.intellij.psi.PsiManager;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Between the client's paths and the IDE's files. */
final class ProjectFiles {
    private ProjectFiles() {}

    /** Null unless the file is on disk. */
    static Path pathOf(VirtualFile file) {
        return file != null && file.isInLocalFileSystem() ? Path.of(file.getPath()) : null;
    }

    static Optional<VirtualFile> file(Path path) {
        return Optional.ofNullable(LocalFileSystem.getInstance().findFileByNioFile(path));
    }

    static Optional<Document> document(Path path) {
        return file(path).map(FileDocumentManager.getInstance()::getDocument);
    }

    /** Those with an editor, and those that were closed with unsaved changes. */
    static Map<Path, Buffer> buffers(Project project) {
        FileDocumentManager manager = FileDocumentManager.getInstance();
        List<Document> documents = new ArrayList<>(List.of(manager.getUnsavedDocuments()));
        for (VirtualFile file : FileEditorManager.getInstance(project).getOpenFiles()) {
            Optional.ofNullable(manager.getCachedDocument(file)).ifPresent(documents::add);
        }
        Map<Path, Buffer> buffers = new HashMap<>();
        for (Document document : documents) {
            Path path = pathOf(manager.getFile(document));
            if (path != null) {
                buffers.put(
                        path, new Buffer(document.getImmutableCharSequence(), !manager.isDocumentUnsaved(document)));
            }
        }
        return buffers;
    }

    static Optional<PsiFile> openPsiFile(Project project, Path path) {
        return file(path)
                .filter(FileEditorManager.getInstance(project)::isFileOpen)
                .map(PsiManager.getInstance(project)::findFile);
    }
}

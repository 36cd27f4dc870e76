package afterpass.core;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.eclipse.lsp4j.TextDocumentEdit;
import org.eclipse.lsp4j.TextEdit;
import org.eclipse.lsp4j.WorkspaceEdit;

/** Applies a fix, but only to the text that it was made for. */
final class Edits {
    private final Map<Path, String> expected = new HashMap<>();
    private final List<FileEdit> files = new ArrayList<>();

    /** May read the disk. */
    Edits(WorkspaceEdit edit, Documents documents) throws Failure {
        for (var change : edit.getDocumentChanges()) {
            TextDocumentEdit document = change.getLeft();
            Path file = Uris.path(document.getTextDocument().getUri());
            Integer version = document.getTextDocument().getVersion();
            String text =
                    version == null ? read(file) : documents.text(file, version).orElseThrow(() -> outdated(file));
            Lines lines = new Lines(text);
            List<FileEdit.Replacement> replacements = new ArrayList<>();
            for (var each : document.getEdits()) {
                TextEdit one = each.getLeft();
                replacements.add(new FileEdit.Replacement(
                        lines.offset(one.getRange().getStart()),
                        lines.offset(one.getRange().getEnd()),
                        withLineFeeds(one.getNewText())));
            }
            // Sorted and then reversed, so that insertions at one place keep their order.
            replacements.sort(Comparator.comparingInt(FileEdit.Replacement::start));
            Collections.reverse(replacements);
            expected.put(file, text);
            files.add(new FileEdit(file, replacements));
        }
    }

    /** On the UI thread, where nobody can type between the comparison and the edit. */
    void apply(String title, Ide ide) throws Failure {
        for (FileEdit edit : files) {
            if (!ide.text(edit.file()).equals(Optional.of(expected.get(edit.file())))) {
                throw outdated(edit.file());
            }
        }
        ide.edit(title, files);
    }

    /** An IDE's document holds no other line end. */
    static String withLineFeeds(String text) {
        return text == null ? null : text.replace("\r\n", "\n").replace('\r', '\n');
    }

    private static String read(Path file) throws Failure {
        try {
            return withLineFeeds(Files.readString(file)).replaceFirst("^\uFEFF", "");
        } catch (IOException error) {
            throw new Failure(file.getFileName() + " cannot be read as UTF-8", "Open it, and try again.");
        }
    }

    private static Failure outdated(Path file) {
        return new Failure(file.getFileName() + " has changed since that fix was offered", "Choose the fix again.");
    }
}

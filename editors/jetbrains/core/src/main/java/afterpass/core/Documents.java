package afterpass.core;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.eclipse.lsp4j.DidChangeTextDocumentParams;
import org.eclipse.lsp4j.DidChangeWorkspaceFoldersParams;
import org.eclipse.lsp4j.DidCloseTextDocumentParams;
import org.eclipse.lsp4j.DidOpenTextDocumentParams;
import org.eclipse.lsp4j.DidSaveTextDocumentParams;
import org.eclipse.lsp4j.TextDocumentContentChangeEvent;
import org.eclipse.lsp4j.TextDocumentIdentifier;
import org.eclipse.lsp4j.TextDocumentItem;
import org.eclipse.lsp4j.VersionedTextDocumentIdentifier;
import org.eclipse.lsp4j.WorkspaceFolder;
import org.eclipse.lsp4j.WorkspaceFoldersChangeEvent;

/** Keeps one connection's picture of the folders and buffers equal to the IDE's. */
final class Documents {
    /** Escaped, a longer text could pass the limit of a message, which ends the connection. */
    static final int LONGEST = 4_000_000;

    private final Ide ide;
    private final Server server;
    private final Map<Path, Sent> sent = new ConcurrentHashMap<>();
    private List<WorkspaceFolder> folders;
    /** One count for all files, so that a file that is opened again repeats no version. */
    private int version;

    Documents(Ide ide, Server server, List<WorkspaceFolder> folders) {
        this.ide = ide;
        this.server = server;
        this.folders = folders;
    }

    /** A project can have hundreds of modules. Only one that is a repository of its own adds anything. */
    static List<WorkspaceFolder> workspaceFolders(List<Path> all) {
        return all.stream()
                .distinct()
                .filter(Files::isDirectory)
                .filter(it -> Files.exists(it.resolve(".git"))
                        || all.stream().noneMatch(outer -> !outer.equals(it) && it.startsWith(outer)))
                .map(it -> new WorkspaceFolder(Uris.of(it), String.valueOf(it.getFileName())))
                .toList();
    }

    /** Sends what has changed since the last call. */
    synchronized void synchronize() {
        Map<Path, Buffer> buffers = new HashMap<>(ide.buffers());
        buffers.values().removeIf(it -> it.text().length() > LONGEST);
        for (Path file : List.copyOf(sent.keySet())) {
            if (!buffers.containsKey(file)) {
                sent.remove(file);
                server.getTextDocumentService().didClose(new DidCloseTextDocumentParams(identifier(file)));
            }
        }
        buffers.forEach(this::send);
    }

    synchronized void synchronizeFolders() {
        List<WorkspaceFolder> before = folders;
        List<WorkspaceFolder> now = workspaceFolders(ide.folders());
        folders = now;
        if (!now.equals(before)) {
            server.getWorkspaceService()
                    .didChangeWorkspaceFolders(new DidChangeWorkspaceFoldersParams(
                            new WorkspaceFoldersChangeEvent(without(now, before), without(before, now))));
        }
    }

    /** The text that the server has for a file, if it is that version. */
    Optional<String> text(Path file, Integer wanted) {
        return Optional.ofNullable(sent.get(file))
                .filter(it -> Objects.equals(it.version(), wanted))
                .map(it -> it.buffer().text().toString());
    }

    static TextDocumentIdentifier identifier(Path file) {
        return new TextDocumentIdentifier(Uris.of(file));
    }

    private void send(Path file, Buffer buffer) {
        Sent old = sent.get(file);
        boolean isNewText = old == null || CharSequence.compare(old.buffer().text(), buffer.text()) != 0;
        sent.put(file, new Sent(buffer, isNewText ? ++version : old.version()));
        if (old == null) {
            server.getTextDocumentService()
                    .didOpen(new DidOpenTextDocumentParams(new TextDocumentItem(
                            Uris.of(file), "", version, buffer.text().toString())));
        } else if (isNewText) {
            server.getTextDocumentService()
                    .didChange(new DidChangeTextDocumentParams(
                            new VersionedTextDocumentIdentifier(Uris.of(file), version),
                            List.of(new TextDocumentContentChangeEvent(
                                    buffer.text().toString()))));
        }
        // Also after a reload, which the server would otherwise take for unsaved work.
        if (buffer.isSaved() && (isNewText || !old.buffer().isSaved())) {
            server.getTextDocumentService().didSave(new DidSaveTextDocumentParams(identifier(file)));
        }
    }

    private static List<WorkspaceFolder> without(List<WorkspaceFolder> all, List<WorkspaceFolder> others) {
        return all.stream().filter(it -> !others.contains(it)).toList();
    }

    private record Sent(Buffer buffer, int version) {}
}

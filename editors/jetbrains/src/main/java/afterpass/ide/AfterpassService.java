package afterpass.ide;

import afterpass.core.Client;
import com.intellij.codeInsight.daemon.DaemonCodeAnalyzer;
import com.intellij.ide.trustedProjects.TrustedProjectsListener;
import com.intellij.openapi.Disposable;
import com.intellij.openapi.application.ApplicationManager;
import com.intellij.openapi.editor.EditorFactory;
import com.intellij.openapi.editor.event.DocumentEvent;
import com.intellij.openapi.editor.event.DocumentListener;
import com.intellij.openapi.fileEditor.FileDocumentManager;
import com.intellij.openapi.fileEditor.FileEditorManager;
import com.intellij.openapi.fileEditor.FileEditorManagerListener;
import com.intellij.openapi.project.Project;
import com.intellij.openapi.roots.ModuleRootEvent;
import com.intellij.openapi.roots.ModuleRootListener;
import com.intellij.openapi.vfs.VirtualFile;
import com.intellij.openapi.vfs.VirtualFileManager;
import com.intellij.openapi.vfs.newvfs.BulkFileListener;
import com.intellij.openapi.vfs.newvfs.events.VFileEvent;
import com.intellij.util.messages.MessageBusConnection;
import java.util.List;

/** Owns a project's client, and tells it of the IDE's events. */
public final class AfterpassService implements Disposable {
    private final Client client;

    public AfterpassService(Project project) {
        client = new Client(new PlatformIde(project, this));
        GutterMarks marks = new GutterMarks(project);
        client.watch(marks::draw);

        EditorFactory.getInstance()
                .getEventMulticaster()
                .addDocumentListener(
                        new DocumentListener() {
                            @Override
                            public void documentChanged(DocumentEvent event) {
                                if (ProjectFiles.pathOf(FileDocumentManager.getInstance()
                                                .getFile(event.getDocument()))
                                        != null) {
                                    client.buffersChanged();
                                }
                            }
                        },
                        this);

        MessageBusConnection events = project.getMessageBus().connect(this);
        events.subscribe(FileEditorManagerListener.FILE_EDITOR_MANAGER, new FileEditorManagerListener() {
            @Override
            public void fileOpened(FileEditorManager manager, VirtualFile file) {
                client.buffersChanged();
                marks.draw(client.snapshot());
            }

            @Override
            public void fileClosed(FileEditorManager manager, VirtualFile file) {
                client.buffersChanged();
            }
        });
        events.subscribe(DaemonCodeAnalyzer.DAEMON_EVENT_TOPIC, new DaemonCodeAnalyzer.DaemonListener() {
            @Override
            public void daemonFinished() {
                client.inspectionsChanged();
            }
        });
        events.subscribe(ModuleRootListener.TOPIC, new ModuleRootListener() {
            @Override
            public void rootsChanged(ModuleRootEvent event) {
                client.foldersChanged();
            }
        });
        listenToApplication();
        client.reconnect();
    }

    /** The first call starts it. The status bar makes that call as a project opens. */
    static Client client(Project project) {
        return project.getService(AfterpassService.class).client;
    }

    @Override
    public void dispose() {
        client.close();
    }

    private void listenToApplication() {
        MessageBusConnection events =
                ApplicationManager.getApplication().getMessageBus().connect(this);
        events.subscribe(VirtualFileManager.VFS_CHANGES, new BulkFileListener() {
            @Override
            public void after(List<? extends VFileEvent> changes) {
                client.buffersChanged();
            }
        });
        events.subscribe(TrustedProjectsListener.TOPIC, new TrustedProjectsListener() {
            @Override
            public void onProjectTrusted(Project project) {
                client.settingsChanged();
            }

            @Override
            public void onProjectUntrusted(Project project) {
                client.settingsChanged();
            }
        });
    }
}

package afterpass.ide;

import afterpass.core.Buffer;
import afterpass.core.FileEdit;
import afterpass.core.Html;
import afterpass.core.Ide;
import afterpass.core.Inspected;
import afterpass.core.Message;
import afterpass.core.Settings;
import afterpass.core.protocol.FileVersions;
import afterpass.core.ui.PromptPanel;
import com.intellij.codeInsight.daemon.DaemonCodeAnalyzer;
import com.intellij.diff.DiffContentFactory;
import com.intellij.diff.DiffDialogHints;
import com.intellij.diff.DiffManager;
import com.intellij.diff.chains.SimpleDiffRequestChain;
import com.intellij.diff.contents.DiffContent;
import com.intellij.diff.requests.DiffRequest;
import com.intellij.diff.requests.SimpleDiffRequest;
import com.intellij.execution.RunManager;
import com.intellij.execution.RunnerAndConfigurationSettings;
import com.intellij.ide.trustedProjects.TrustedProjects;
import com.intellij.notification.Notification;
import com.intellij.notification.NotificationAction;
import com.intellij.notification.NotificationType;
import com.intellij.openapi.Disposable;
import com.intellij.openapi.application.ApplicationManager;
import com.intellij.openapi.application.ReadAction;
import com.intellij.openapi.command.WriteCommandAction;
import com.intellij.openapi.editor.Document;
import com.intellij.openapi.fileChooser.FileChooser;
import com.intellij.openapi.fileChooser.FileChooserDescriptor;
import com.intellij.openapi.fileEditor.FileDocumentManager;
import com.intellij.openapi.fileEditor.OpenFileDescriptor;
import com.intellij.openapi.fileTypes.FileType;
import com.intellij.openapi.fileTypes.FileTypeManager;
import com.intellij.openapi.options.ShowSettingsUtil;
import com.intellij.openapi.project.Project;
import com.intellij.openapi.roots.ProjectRootManager;
import com.intellij.openapi.ui.DialogBuilder;
import com.intellij.openapi.vfs.VfsUtil;
import com.intellij.openapi.vfs.VirtualFile;
import com.intellij.openapi.vfs.newvfs.ManagingFS;
import com.intellij.psi.PsiFile;
import com.intellij.psi.PsiManager;
import com.intellij.util.EnvironmentUtil;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.stream.Stream;

/** The client's needs, in the platform's terms. */
final class PlatformIde implements Ide {
    private final Project project;
    private final Disposable lifetime;

    PlatformIde(Project project, Disposable lifetime) {
        this.project = project;
        this.lifetime = lifetime;
    }

    @Override
    public List<Path> folders() {
        VirtualFile[] roots = read(() -> ProjectRootManager.getInstance(project).getContentRoots());
        Stream<Path> base = Stream.ofNullable(project.getBasePath()).map(Path::of);
        return Stream.concat(
                        base, Arrays.stream(roots).map(ProjectFiles::pathOf).filter(Objects::nonNull))
                .toList();
    }

    @Override
    public boolean isTrusted() {
        return TrustedProjects.isProjectTrusted(project);
    }

    @Override
    public Settings settings() {
        return AfterpassConfigurable.stored();
    }

    @Override
    public Map<String, String> environment() {
        return EnvironmentUtil.getEnvironmentMap();
    }

    @Override
    public Map<Path, Buffer> buffers() {
        return read(() -> ProjectFiles.buffers(project));
    }

    @Override
    public Optional<Inspected> inspected(Path file) {
        return read(() -> Highlights.of(project, file));
    }

    @Override
    public void finishSaving() throws IOException {
        ManagingFS.getInstance().flushPendingUpdates();
    }

    @Override
    public void reload(Path worktree) {
        ProjectFiles.file(worktree).ifPresent(root -> VfsUtil.markDirtyAndRefresh(true, true, false, root));
    }

    @Override
    public void onUiThread(Runnable work) {
        ApplicationManager.getApplication().invokeLater(work, project.getDisposed());
    }

    @Override
    public Optional<String> selectedRun() {
        return Optional.ofNullable(RunManager.getInstance(project).getSelectedConfiguration())
                .map(RunnerAndConfigurationSettings::getName);
    }

    @Override
    public Optional<String> askText(String title, String prompt, List<String> options) {
        PromptPanel panel = new PromptPanel(prompt, options);
        DialogBuilder dialog = new DialogBuilder(project).title(title).centerPanel(panel);
        dialog.setPreferredFocusComponent(panel.focusTarget());
        return dialog.showAndGet() ? Optional.of(panel.answer()) : Optional.empty();
    }

    @Override
    public List<Path> askPaths(String prompt, Path worktree) {
        FileChooserDescriptor wanted =
                new FileChooserDescriptor(true, true, false, false, false, true).withTitle(prompt);
        VirtualFile[] chosen = FileChooser.chooseFiles(
                wanted, project, ProjectFiles.file(worktree).orElse(null));
        return Arrays.stream(chosen)
                .map(ProjectFiles::pathOf)
                .filter(Objects::nonNull)
                .toList();
    }

    @Override
    public boolean confirm(String title, String question) {
        DialogBuilder dialog = new DialogBuilder(project).title(title).centerPanel(new PromptPanel(question));
        dialog.addOkAction().setText(title);
        dialog.addCancelAction();
        return dialog.showAndGet();
    }

    /** As it is: stripping spaces would leave a text that has not been inspected. */
    @Override
    public void save(Path file) {
        ProjectFiles.document(file).ifPresent(FileDocumentManager.getInstance()::saveDocumentAsIs);
    }

    @Override
    public Optional<String> text(Path file) {
        return ProjectFiles.document(file).map(Document::getText);
    }

    @Override
    public void edit(String title, List<FileEdit> edits) {
        PsiFile[] files = edits.stream()
                .flatMap(it -> ProjectFiles.file(it.file()).map(PsiManager.getInstance(project)::findFile).stream())
                .toArray(PsiFile[]::new);
        WriteCommandAction.runWriteCommandAction(
                project,
                title,
                null,
                () -> {
                    for (FileEdit edit : edits) {
                        Document document = ProjectFiles.document(edit.file()).orElseThrow();
                        edit.replacements().forEach(it -> document.replaceString(it.start(), it.end(), it.text()));
                    }
                },
                files);
    }

    @Override
    public void showDiff(List<FileVersions> files) {
        List<DiffRequest> requests = files.stream()
                .<DiffRequest>map(it -> new SimpleDiffRequest(
                        "Afterpass: " + it.file(),
                        side(it.file(), it.before()),
                        side(it.file(), it.after()),
                        "Before",
                        "With the patch"))
                .toList();
        DiffManager.getInstance().showDiff(project, new SimpleDiffRequestChain(requests), DiffDialogHints.DEFAULT);
    }

    @Override
    public void open(Path file, int line) {
        ProjectFiles.file(file).ifPresent(it -> new OpenFileDescriptor(project, it, line - 1, 0).navigate(true));
    }

    @Override
    public void openSettings() {
        ShowSettingsUtil.getInstance().showSettingsDialog(project, AfterpassConfigurable.class);
    }

    @Override
    public void show(Message message) {
        NotificationType type = NotificationType.valueOf(message.level().name());
        Notification notification = new Notification("Afterpass", "Afterpass", Html.of(message.text()), type);
        message.offers().forEach(it -> notification.addAction(NotificationAction.createSimple(it.title(), it.take())));
        notification.notify(project);
        message.outdated().thenRun(() -> onUiThread(notification::expire));
    }

    @Override
    public void problemsChanged(Path file) {
        ProjectFiles.openPsiFile(project, file)
                .ifPresent(it -> DaemonCodeAnalyzer.getInstance(project).restart(it, "Afterpass's findings changed"));
    }

    private DiffContent side(String file, String text) {
        DiffContentFactory factory = DiffContentFactory.getInstance();
        FileType type = FileTypeManager.getInstance().getFileTypeByFileName(file.substring(file.lastIndexOf('/') + 1));
        return text == null ? factory.createEmpty() : factory.create(project, text, type);
    }

    /** Gives way to typing. */
    private <T> T read(Callable<T> reading) {
        return ReadAction.nonBlocking(reading).expireWith(lifetime).executeSynchronously();
    }
}

package afterpass.core;

import afterpass.core.protocol.FileVersions;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * What the client needs from the IDE. Texts given to it are plain, and lines end with LF.
 *
 * <p>The first group of methods is called in the background, and the second on the UI thread.
 */
public interface Ide {
    /** The project's folders, the main one first. */
    List<Path> folders();

    boolean isTrusted();

    /** The user's own; never read from a project's files. */
    Settings settings();

    /** That of the user's shell, which the project's tests get too. */
    Map<String, String> environment();

    /** Every file that is open or has unsaved changes. */
    Map<Path, Buffer> buffers();

    /** Empty unless the IDE has finished inspecting the file's present text. */
    Optional<Inspected> inspected(Path file);

    /** Waits until what was saved is on disk. The IDE writes in the background. */
    void finishSaving() throws IOException;

    /** Reads files that changed on disk again, leaving unsaved ones alone. */
    void reload(Path worktree);

    void onUiThread(Runnable work);

    // On the UI thread.

    Optional<String> selectedRun();

    Optional<String> askText(String title, String prompt, List<String> options);

    /** Empty if the person cancels. */
    List<Path> askPaths(String prompt, Path worktree);

    boolean confirm(String title, String question);

    void save(Path file);

    /** As the person would see it, whether or not it is open. */
    Optional<String> text(Path file);

    /** Makes the edits as one step that can be undone. */
    void edit(String title, List<FileEdit> edits);

    void showDiff(List<FileVersions> files);

    /** The line counts from 1. */
    void open(Path file, int line);

    void openSettings();

    void show(Message message);

    /** Has {@link Client#problems} asked again. */
    void problemsChanged(Path file);
}

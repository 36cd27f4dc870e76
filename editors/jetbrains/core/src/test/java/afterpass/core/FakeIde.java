package afterpass.core;

import afterpass.core.protocol.FileVersions;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import javax.swing.SwingUtilities;

/** An IDE with buffers and a scripted person. It notes any call that comes on the wrong thread. */
final class FakeIde implements Ide {
    final List<Path> folders = new CopyOnWriteArrayList<>();
    final Map<Settings.Key, String> settings = new ConcurrentHashMap<>();
    final Map<String, String> environment;
    final Map<Path, Buffer> buffers = new ConcurrentHashMap<>();
    final Map<Path, Inspected> inspected = new ConcurrentHashMap<>();
    /** In turn: an optional text, a list of paths, or a boolean. */
    final ConcurrentLinkedQueue<Object> answers = new ConcurrentLinkedQueue<>();

    final List<String> asked = new CopyOnWriteArrayList<>();
    final List<Message> messages = new CopyOnWriteArrayList<>();
    final List<String> events = new CopyOnWriteArrayList<>();
    final List<String> wrongThreads = new CopyOnWriteArrayList<>();
    volatile List<FileVersions> diff;
    volatile boolean isTrusted = true;
    volatile String selectedRun;
    volatile Runnable onBuffersChanged = () -> {};
    private final Map<Path, String> unwritten = new ConcurrentHashMap<>();

    FakeIde(Playground playground) {
        folders.add(playground.root);
        environment = new ConcurrentHashMap<>(playground.environment);
        settings.put(Settings.Key.BINARY, Playground.BINARY.toAbsolutePath().toString());
    }

    /** Opens a file, and returns its text. */
    String load(Path file) {
        try {
            String text = Files.readString(file).replace("\r\n", "\n");
            put(file, new Buffer(text, true));
            return text;
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }

    void type(Path file, String text) {
        put(file, new Buffer(text, false));
    }

    String buffer(Path file) {
        return buffers.get(file).text().toString();
    }

    @Override
    public List<Path> folders() {
        return background(List.copyOf(folders));
    }

    @Override
    public boolean isTrusted() {
        return background(isTrusted);
    }

    @Override
    public Settings settings() {
        return background(new Settings(settings));
    }

    @Override
    public Map<String, String> environment() {
        return background(environment);
    }

    @Override
    public Map<Path, Buffer> buffers() {
        return background(Map.copyOf(buffers));
    }

    @Override
    public Optional<Inspected> inspected(Path file) {
        return background(Optional.ofNullable(inspected.get(file)));
    }

    @Override
    public void reload(Path worktree) {
        buffers().forEach((file, buffer) -> {
            if (buffer.isSaved()) {
                load(file);
            }
        });
        events.add("reload");
    }

    @Override
    public void onUiThread(Runnable work) {
        SwingUtilities.invokeLater(work);
    }

    @Override
    public Optional<String> selectedRun() {
        return ui(Optional.ofNullable(selectedRun));
    }

    @Override
    public Optional<String> askText(String title, String prompt, List<String> options) {
        return ((Optional<?>) answer(prompt + " " + options)).map(String.class::cast);
    }

    @Override
    public List<Path> askPaths(String prompt, Path worktree) {
        return ((List<?>) answer(prompt)).stream().map(Path.class::cast).toList();
    }

    @Override
    public boolean confirm(String title, String question) {
        return (Boolean) answer(question);
    }

    @Override
    public void save(Path file) {
        unwritten.put(ui(file), buffer(file));
        put(file, new Buffer(buffer(file), true));
    }

    @Override
    public void finishSaving() throws IOException {
        for (Path file : background(List.copyOf(unwritten.keySet()))) {
            Files.writeString(file, unwritten.remove(file));
        }
    }

    @Override
    public Optional<String> text(Path file) {
        return ui(Optional.of(buffers.containsKey(file) ? buffer(file) : load(file)));
    }

    @Override
    public void edit(String title, List<FileEdit> edits) {
        for (FileEdit edit : ui(edits)) {
            StringBuilder text = new StringBuilder(buffer(edit.file()));
            edit.replacements().forEach(it -> text.replace(it.start(), it.end(), it.text()));
            type(edit.file(), text.toString());
        }
    }

    @Override
    public void showDiff(List<FileVersions> files) {
        diff = ui(files);
    }

    @Override
    public void open(Path file, int line) {
        events.add(ui("open " + file.getFileName() + ":" + line));
    }

    @Override
    public void openSettings() {
        events.add(ui("settings"));
    }

    @Override
    public void show(Message message) {
        messages.add(ui(message));
    }

    @Override
    public void problemsChanged(Path file) {
        events.add(ui("redraw " + file.getFileName()));
    }

    private void put(Path file, Buffer buffer) {
        buffers.put(file, buffer);
        onBuffersChanged.run();
    }

    private Object answer(String question) {
        Object answer = Objects.requireNonNull(answers.poll(), "no answer for " + question);
        asked.add(ui(question));
        return answer;
    }

    private <T> T ui(T value) {
        return onThread(true, value);
    }

    private <T> T background(T value) {
        return onThread(false, value);
    }

    private <T> T onThread(boolean isUi, T value) {
        if (SwingUtilities.isEventDispatchThread() != isUi) {
            wrongThreads.add(Thread.currentThread().getStackTrace()[3].toString());
        }
        return value;
    }
}

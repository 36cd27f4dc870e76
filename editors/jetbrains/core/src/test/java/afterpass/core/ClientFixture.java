package afterpass.core;

import static afterpass.core.Waiting.onUi;
import static afterpass.core.Waiting.until;
import static org.junit.jupiter.api.Assertions.assertEquals;

import afterpass.core.protocol.Item;
import afterpass.core.protocol.Sidebar;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;

/** A client in a fake IDE, with the real daemon. */
abstract class ClientFixture {
    Playground playground;
    FakeIde ide;
    Client client;

    @AfterEach
    void closeAll() throws Exception {
        client.close();
        try {
            until("the server to end", () -> ProcessHandle.current()
                    .children()
                    .noneMatch(it -> it.info().commandLine().orElse("").endsWith(" lsp")));
        } finally {
            playground.remove();
        }
        assertEquals(List.of(), ide.wrongThreads);
        assertEquals(
                List.of(),
                texts().stream()
                        .filter(it -> it.startsWith("The plugin failed"))
                        .toList());
    }

    void prepare(String... flags) throws IOException {
        playground = new Playground(flags);
        ide = new FakeIde(playground);
    }

    void connect() {
        connect(Supervisor.Tuning.USUAL);
    }

    void connect(Supervisor.Tuning tuning) {
        client = new Client(ide, tuning);
        ide.onBuffersChanged = client::buffersChanged;
        client.reconnect();
    }

    void start(String... flags) throws Exception {
        prepare(flags);
        connect();
        checked();
    }

    Sidebar checked() throws Exception {
        return sees("the first check", it -> !it.changed().isEmpty());
    }

    Sidebar sees(String what, Predicate<Sidebar> test) throws Exception {
        try {
            return until(
                    what, () -> Optional.ofNullable(client.snapshot().sidebars().get(playground.root))
                            .filter(test)
                            .orElse(null));
        } catch (AssertionError error) {
            throw new AssertionError(error.getMessage() + "\n" + texts() + "\n" + client.snapshot(), error);
        }
    }

    Sidebar seesRow(String section, String label) throws Exception {
        return sees(label, it -> labels(it, section).contains(label));
    }

    Sidebar offers(String kind) throws Exception {
        return sees(kind, it -> it.action(kind).isPresent());
    }

    /** As from Find Action. */
    void take(String kind, Object... answers) throws Exception {
        offers(kind);
        ide.answers.addAll(List.of(answers));
        client.perform(kind, playground.shop);
    }

    Message told(String part) throws Exception {
        return until("a message with " + part, () -> ide.messages.stream()
                .filter(it -> it.text().contains(part))
                .findFirst()
                .orElse(null));
    }

    List<String> texts() {
        return ide.messages.stream().map(Message::text).toList();
    }

    Snapshot reaches(Snapshot.State state) throws Exception {
        Snapshot snapshot = until(state.name(), () -> Optional.of(client.snapshot())
                .filter(it -> it.state() == state)
                .orElse(null));
        onUi(() -> "Messages that were under way have come.");
        return snapshot;
    }

    static List<Item> rows(Sidebar sidebar, String section) {
        return sidebar.sections().stream()
                .filter(it -> it.kind().equals(section))
                .flatMap(it -> flat(it.items()))
                .toList();
    }

    static List<String> labels(Sidebar sidebar, String section) {
        return rows(sidebar, section).stream().map(Item::label).toList();
    }

    private static Stream<Item> flat(List<Item> items) {
        return items.stream().flatMap(it -> Stream.concat(Stream.of(it), flat(it.children())));
    }
}

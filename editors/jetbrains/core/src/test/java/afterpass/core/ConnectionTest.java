package afterpass.core;

import static afterpass.core.Waiting.until;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class ConnectionTest extends ClientFixture {
    @Test
    void aMissingBinaryGetsOneMessageAndASettingMendsIt() throws Exception {
        prepare();
        String binary = ide.settings.put(
                Settings.Key.BINARY, playground.outside("absent").toString());
        connect();
        Message message = told("There is no program at");
        assertTrue(message.text().contains("cargo install"));
        assertEquals("not running", reaches(Snapshot.State.FAILED).status().text());

        ide.settings.put(Settings.Key.BINARY, binary);
        client.settingsChanged();
        checked();
        assertEquals(List.of(message), ide.messages);
        assertTrue(message.outdated().isDone());
    }

    @Test
    void findsTheBinaryOnPathButNeverInTheProject() throws Exception {
        prepare();
        Files.move(playground.script("afterpass", "echo >ran"), playground.root.resolve("afterpass"));
        ide.settings.clear();
        ide.environment.put("PATH", ".::bin");
        connect();
        told("not on PATH");

        Path folder = Playground.BINARY.toAbsolutePath().getParent();
        ide.environment.put("PATH", ".:" + folder + ":" + playground.environment.get("PATH"));
        client.reconnect();
        checked();
        assertFalse(Files.exists(playground.root.resolve("ran")));
    }

    @Test
    void aServerOfAnotherVersionGetsOneMessage() throws Exception {
        prepare();
        connect(new Supervisor.Tuning(99, Duration.ofMillis(1)));
        told("protocol version 99");
        assertTrue(reaches(Snapshot.State.FAILED).note().endsWith("\nUpdate the older of the two."));
        assertEquals(1, ide.messages.size());
    }

    @Test
    void aServerWithoutASidebarIsAMismatchToo() throws Exception {
        prepare();
        String reply = "{\"jsonrpc\":\"2.0\",\"id\":\"1\",\"result\":{\"capabilities\":"
                + "{\"experimental\":{\"afterpass\":{\"protocolVersion\":1}}}}}";
        use("read -r header; printf 'Content-Length: " + reply.length() + "\\r\\n\\r\\n%s' '" + reply + "'\n"
                + "while read -r line; do :; done");
        connect();
        assertTrue(told("does not speak the plugin's protocol").text().endsWith("Update the older of the two."));
    }

    @Test
    void aProgramThatFailsIsQuoted() throws Exception {
        prepare();
        use("printf 'error: unknown subcommand lsp\\n\\nUsage: afterpass\\n' >&2; exit 2");
        connect();
        assertTrue(reaches(Snapshot.State.FAILED)
                .note()
                .startsWith("Afterpass has stopped: unknown subcommand lsp.\nRun"));
    }

    @Test
    void findsItsSessionAndItsBuffersAgainAfterTheDaemonDies() throws Exception {
        start("--holds");
        take("start");
        seesRow("attempts", "1. running");
        ide.type(playground.shop, ide.load(playground.shop).replace("import os\n", ""));
        playground.killDaemon();
        offers("resume");
        told("The Afterpass daemon has stopped");
        String typed = ide.buffer(playground.shop);
        until(
                "the unsaved text's one finding",
                () -> client.problems(playground.shop, typed).size() == 1);
        assertEquals(1, texts().stream().filter(it -> it.contains("stopped")).count(), texts().toString());

        ide.load(playground.shop);
        playground.release();
        take("resume");
        offers("approve");
    }

    @Test
    void givesUpAfterAFewTriesWithoutAnotherMessage() throws Exception {
        prepare();
        use("echo >>../starts; test -e ../broken && exit 2; exec '" + Playground.BINARY.toAbsolutePath() + "' lsp");
        connect(new Supervisor.Tuning(Connection.PROTOCOL_VERSION, Duration.ofMillis(1)));
        checked();
        Files.createFile(playground.outside("broken"));
        playground.killDaemon();
        Snapshot failed = reaches(Snapshot.State.FAILED);
        assertEquals(7, Files.readAllLines(playground.outside("starts")).size());
        assertEquals(1, ide.messages.size());

        Files.delete(playground.outside("broken"));
        failed.remedies().get(0).take().run();
        checked();
    }

    @Test
    void anUntrustedProjectIsCheckedAndRunsNothingUntilItIsTrusted() throws Exception {
        prepare();
        ide.isTrusted = false;
        connect();
        assertEquals("2 findings", checked().status().text());
        client.perform("start", null);
        told("That cannot be done now");
        client.performOnSelection("start", playground.shop, ide.load(playground.shop), 0, 30);
        told("a project that you trust");
        assertTrue(playground.json("sessions").getAsJsonArray("sessions").isEmpty());

        ide.isTrusted = true;
        client.settingsChanged();
        offers("start");
    }

    @Test
    void eachRepositoryHasItsOwnSidebar() throws Exception {
        start();
        Playground other = new Playground();
        try {
            other.environment.putAll(playground.environment);
            ide.folders.add(other.root);
            client.foldersChanged();
            until("two sidebars", () -> client.snapshot().sidebars().size() == 2);
            assertTrue(client.snapshot().status().text().startsWith("shop: "));
            client.perform("start", null);
            told("several repositories");

            ide.folders.remove(other.root);
            client.foldersChanged();
            until("one sidebar", () -> client.snapshot().sidebars().keySet().equals(Set.of(playground.root)));
        } finally {
            other.afterpass("daemon", "stop");
            other.remove();
        }
    }

    private void use(String script) throws IOException {
        ide.settings.put(
                Settings.Key.BINARY, playground.script("stand-in", script).toString());
    }
}

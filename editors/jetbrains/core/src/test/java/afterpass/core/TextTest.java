package afterpass.core;

import static afterpass.core.Waiting.until;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import afterpass.core.protocol.Action;
import afterpass.core.protocol.Item;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class TextTest extends ClientFixture {
    @Test
    void findingsFollowUnsavedTextAndAFixEditsOnlyTheBuffer() throws Exception {
        start();
        String saved = ide.load(playground.shop);
        String typed = saved.replace("import os", "# 🙂\nimport os");
        ide.type(playground.shop, typed);
        Problem unused = problem("never used");
        assertEquals("os", typed.substring(unused.start(), unused.end()));
        assertTrue(unused.isDeadCode());
        assertEquals(Message.Level.WARNING, unused.level());
        assertTrue(ide.events.contains("redraw shop.py"));

        unused.offers().get(0).take().run();
        until("the fix", () -> ide.buffer(playground.shop).equals(typed.replace("import os\n", "")));
        sees("one finding", it -> it.status().text().equals("1 finding"));
        assertEquals(saved, Files.readString(playground.shop));

        ide.buffers.clear();
        client.buffersChanged();
        sees("the saved file's findings", it -> it.status().text().equals("2 findings"));
    }

    @Test
    void refusesAFixForOlderText() throws Exception {
        start();
        String typed = "# More\n" + ide.load(playground.shop);
        Offer fix = problem("never used").offers().get(0);
        ide.buffers.put(playground.shop, new Buffer(typed, false));
        fix.take().run();
        told("shop.py has changed since that fix was offered.\nChoose the fix again.");
        assertEquals(typed, ide.buffer(playground.shop));
    }

    @Test
    void fixesAClosedFileWithWindowsLineEndsAndAnOddName() throws Exception {
        prepare();
        Path odd = Files.writeString(
                playground.root.resolve("[a] b^%.py"), "import sys\r\nimport os\r\n\r\nsys.exit()\r\n");
        connect();
        Action fix = rows(checked(), "findings").stream()
                .filter(it -> it.place() != null && Uris.path(it.place().uri()).equals(odd))
                .flatMap(it -> it.actions().stream())
                .filter(it -> it.kind().equals("fix"))
                .findFirst()
                .orElseThrow();
        client.perform(playground.root, fix);
        until(
                "the fix",
                () -> ide.buffers.containsKey(odd) && !ide.buffers.get(odd).isSaved());
        assertEquals("import sys\n\nsys.exit()\n", ide.buffer(odd));
    }

    @Test
    void dismissesWithAReason() throws Exception {
        start();
        ide.load(playground.shop);
        Offer dismiss = problem("never used").offers().get(1);
        ide.answers.add(Optional.empty());
        dismiss.take().run();
        until("the prompt", () -> ide.asked.size() == 1);
        assertFalse(playground.afterpass("dismiss", "--list").contains("unused-import"));

        ide.answers.add(Optional.of("Imported for its effect"));
        dismiss.take().run();
        sees("one finding", it -> it.status().text().equals("1 finding"));
        assertTrue(playground.afterpass("dismiss", "--list").contains("Imported for its effect"));
    }

    @Test
    void cleansOnlyTheSelection() throws Exception {
        start();
        String text = ide.load(playground.shop);
        client.performOnSelection("start", playground.shop, text, text.indexOf("def load"), text.length());
        take("diff");
        String after = until("the diff", () -> ide.diff).get(0).after();
        assertTrue(after.contains("import os"));
        assertFalse(after.contains("except"));
    }

    @Test
    void theScopeTakesLinesAndFoldersAndGivesThemUp() throws Exception {
        start();
        Path tests = playground.root.resolve("test_shop.py");
        client.performOnSelection("add-to-scope", tests, ide.load(tests), 0, 20);
        seesRow("scope", "test_shop.py:1-3");
        take("add-to-scope", List.of(playground.root.resolve("docs")));
        Item docs = rows(seesRow("scope", "docs/"), "scope").stream()
                .filter(it -> it.label().equals("docs/"))
                .findFirst()
                .orElseThrow();
        client.perform(playground.root, docs.actions().get(0));
        sees("no docs", it -> !labels(it, "scope").contains("docs/"));

        take("add-to-scope", List.of(playground.outside("home")));
        assertTrue(told("is not in").text().endsWith("\nChoose a file or a folder of the repository."));
    }

    private Problem problem(String part) throws Exception {
        return until(part, () -> client.problems(playground.shop, ide.buffer(playground.shop)).stream()
                .filter(it -> it.text().contains(part) && !it.offers().isEmpty())
                .findFirst()
                .orElse(null));
    }
}

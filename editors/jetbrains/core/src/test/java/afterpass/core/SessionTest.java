package afterpass.core;

import static afterpass.core.Waiting.until;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import afterpass.core.protocol.FileVersions;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class SessionTest extends ClientFixture {
    @Test
    void goesFromFindingsToAnAppliedPatchAndBack() throws Exception {
        start("--holds");
        String messy = ide.load(playground.shop);
        ide.settings.putAll(Map.of(Settings.Key.ATTEMPTS, "1", Settings.Key.TOKENS, "50000", Settings.Key.COST, "1"));
        ide.settings.put(Settings.Key.SECONDS, "600");
        take("start");
        String budget = sees("the warning", it -> it.status().tone().equals("near-limit"))
                .status()
                .text();
        assertTrue(budget.matches(".*0/50k tokens · \\$0.00/\\$1.00 · 1/1 attempts · .*/10:00"), budget);
        playground.release();

        assertTrue(labels(offers("approve"), "evidence").containsAll(List.of("Tests pass", "Review")));
        assertTrue(client.snapshot().uncovered().get(playground.shop).contains(9));
        Message notice = until("the notice", () -> ide.messages.isEmpty() ? null : ide.messages.get(0));
        notice.offers().stream()
                .filter(it -> it.title().equals("Show the patch"))
                .findFirst()
                .orElseThrow()
                .take()
                .run();
        FileVersions patch = until("the diff", () -> ide.diff).get(0);
        assertEquals(List.of("shop.py", messy), List.of(patch.file(), patch.before()));

        take("approve");
        until("the reload", () -> ide.buffer(playground.shop).equals(patch.after()));
        until("the notice to go", notice.outdated()::isDone);
        take("undo");
        until("the old text", () -> ide.buffer(playground.shop).equals(messy));
        assertEquals(messy, Files.readString(playground.shop));
        take("reject", true);
        sees("no patch", it -> it.action("approve").isEmpty());
        assertEquals(List.of("Reject this patch for good?"), ide.asked);
    }

    @Test
    void savesUnsavedEditsAndKeepsThemThroughThePatch() throws Exception {
        start();
        ide.type(playground.shop, ide.load(playground.shop).replace("in cents", "in pence"));
        take("start");
        offers("approve");
        assertTrue(Files.readString(playground.shop).contains("in pence"));

        ide.type(playground.shop, ide.buffer(playground.shop).replace("in pence", "in öre"));
        take("approve");
        until(
                "the patch, or a refusal",
                () -> !ide.buffer(playground.shop).contains("import os")
                        || ide.messages.stream().anyMatch(it -> it.level() == Message.Level.ERROR));
        assertTrue(ide.buffer(playground.shop).contains("in öre"));
        assertEquals(ide.buffer(playground.shop), Files.readString(playground.shop));
        assertFalse(ide.buffer(playground.shop).contains("import os"), texts().toString());
    }

    @Test
    void asksBeforeACommandAndTakesAnAnswer() throws Exception {
        start("--asks");
        take("start");
        Message notice = told("python3 -m unittest -v");
        take("allow", false);
        until("the question", () -> ide.asked.size() == 1);
        assertTrue(ide.asked.get(0).contains("python3 -m unittest -v"));
        assertFalse(playground.json("show").toString().contains("Should bad input fail?"));

        take("allow", true);
        take("answer", Optional.of("Let it fail"));
        seesRow("attempts", "2. accepted");
        assertTrue(ide.asked.get(2).contains("[Raise, Return nothing]"));
        assertTrue(playground.json("show").toString().contains("Let it fail"));
        assertTrue(notice.outdated().isDone());
        assertEquals(1, texts().stream().filter(notice.text()::equals).count());
    }

    @Test
    void cancelsAndResumes() throws Exception {
        start("--holds");
        take("start");
        seesRow("attempts", "1. running");
        take("cancel");
        offers("resume");
        playground.release();
        take("resume");
        assertEquals(
                2,
                labels(seesRow("attempts", "2. accepted"), "attempts").stream()
                        .filter(it -> it.matches("\\d\\. .*"))
                        .count());
    }

    @Test
    void passesTheSelectedRunConfiguration() throws Exception {
        prepare();
        Files.writeString(
                playground.root.resolve("afterpass.toml"),
                """
                [[run]]
                name = "unit"
                command = ["python3", "-m", "unittest"]

                [[run]]
                name = "shop only"
                command = ["python3", "-m", "unittest", "test_shop"]
                """);
        ide.settings.put(Settings.Key.NO_MODEL, "true");
        ide.selectedRun = "shop only";
        connect();
        checked();
        take("start");
        offers("approve");
        assertEquals(
                "[\"shop only\"]",
                playground.json("show").getAsJsonObject("settings").get("runs").toString());

        ide.selectedRun = "Serve";
        take("start");
        assertEquals(
                Message.Level.WARNING,
                told("`Serve` is not stored as a project file").level());
    }

    @Test
    void sendsTheIdesInspectionsButNotItsOwn() throws Exception {
        start();
        Files.writeString(playground.shop, Files.readString(playground.shop).replace("\n", "\r\n"));
        String text = ide.load(playground.shop);
        int start = text.indexOf("not prices");
        ide.inspected.put(
                playground.shop,
                new Inspected(
                        text,
                        List.of(
                                new Inspected.Highlight(
                                        start, start + 10, "error", "An array has no truth value", "PyTruth"),
                                new Inspected.Highlight(start, start + 3, "error", "Afterpass: an echo", null),
                                new Inspected.Highlight(start, start + 3, "warning", null, null))));
        ide.settings.put(Settings.Key.NO_MODEL, "true");
        take("start");
        offers("approve");
        String evidence = playground.json("show").toString();
        assertTrue(evidence.contains("An array has no truth value"), evidence);
        assertFalse(evidence.contains("an echo"));
    }

    @Test
    void sendsInspectionsAsTheyChangeForASessionFromATerminal() throws Exception {
        start();
        String text = ide.load(playground.shop);
        int start = text.indexOf("return 0");
        ide.inspected.put(
                playground.shop,
                new Inspected(
                        text,
                        List.of(new Inspected.Highlight(start, start + 8, "warning", "A magic number", "PyMagic"))));
        client.inspectionsChanged();
        assertTrue(until(
                "the inspection",
                () -> playground.afterpass("clean", "--no-model").contains("A magic number")));
    }
}

// From findings to an applied patch, and back.

import assert from "node:assert/strict";
import { test } from "node:test";
import { FIX, MESSY, playground } from "../../../tests/clients/playground.mjs";
import { Workbench, until } from "./workbench.mjs";

const UNSAVED = "# Typed and not saved.";

test("a change is cleaned up", async (t) => {
  const sandbox = await playground(t, { holds: true });
  const settings = {
    "afterpass.budget.attempts": 1,
    "afterpass.budget.tokens": 50_000,
    "afterpass.budget.costUsd": 1,
    "afterpass.budget.seconds": 600,
  };
  const code = await Workbench.open(t, sandbox, { settings });
  const { page } = code;
  const marks = page.locator(".glyph-margin-widgets .cgmr[class*=TextEditorDecorationType]");

  await code.step("the status bar opens the findings, and a finding its line", async () => {
    await code.statusSays("Afterpass: 2 findings");
    await code.openSidebar();
    await code.row("Findings", /os is imported/).click();
    await page.locator(".statusbar").getByText("Ln 4, Col 1").waitFor();
    for (const kind of ["warning", "error"])
      await code.editor.locator(`.squiggly-${kind}`).first().waitFor();
    assert.deepEqual(sandbox.json(["sessions"]).sessions, []);
  });

  await code.step("a fix goes into the buffer, and the editor's undo takes it back", async () => {
    await code.clickInline(code.row("Findings", /os is imported/), "Apply the Fix");
    await code.line("import os").waitFor({ state: "detached" });
    await code.statusSays(/1 finding\b/);
    assert.equal(sandbox.read("shop.py"), MESSY);
    await code.line("import json").click();
    await page.keyboard.press("Control+z");
    await code.statusSays("2 findings");
  });

  await code.step("the scope takes a folder, and gives it up", async () => {
    await code.toggle("Edit Scope");
    await code.row("Edit Scope", "Add a file or folder").click();
    await code.pick("docs/");
    await code.pick("All of docs/");
    await code.clickInline(code.row("Edit Scope", "docs/"), "Remove from the Edit Scope");
    await code.row("Edit Scope", "docs/").waitFor({ state: "detached" });
  });

  await code.step("the explorer adds a file to the scope", async () => {
    await page.keyboard.press("Control+Shift+E");
    const file = page.getByRole("treeitem", { name: "test_shop.py" });
    await code.contextMenu(file, "Add to the Afterpass Edit Scope");
    await code.openSidebar();
    await code.row("Edit Scope", "test_shop.py").waitFor();
    await code.toggle("Edit Scope");
  });

  await code.step("a session saves first, and warns near a limit of the user's", async () => {
    await code.line("Prices in cents").click();
    await page.keyboard.press("End");
    await page.keyboard.insertText(`  ${UNSAVED}`);
    await code.row("Session", "Clean up the change").click();
    await code.statusSays("near the attempt limit");
    await code.budget
      .getByText(/^0\/50k tokens · \$0.00\/\$1.00 · 1\/1 attempts · \d+:\d\d\/10:00$/)
      .waitFor();
    assert.match(await code.status.getAttribute("class"), /warning-kind/);
    assert.ok(sandbox.read("shop.py").includes(UNSAVED));
    await code.row("Attempts", "1. running").waitFor();
    const before = await code.budget.innerText();
    await until(async () => (await code.budget.innerText()) !== before);
  });

  await code.step("its end brings a notice, evidence and marks in the gutter", async () => {
    sandbox.write(sandbox.outside("go"), "");
    await code.button(code.toast("Afterpass:"), "Approve and apply").waitFor();
    await code.row("Attempts", "1. accepted").waitFor();
    await code.row("Evidence", "Tests pass").waitFor();
    await code.row("Session", "2 fixed and verified").waitFor();
    await code.budget.getByText(/[\d.]+k\/50k tokens/).waitFor();
    const { y } = await code.line("return 0").boundingBox();
    await until(async () => {
      const boxes = await Promise.all((await marks.all()).map((it) => it.boundingBox()));
      return boxes.some((it) => Math.abs(it?.y - y) < 2);
    });
  });

  await code.step("the patch opens in the diff editor", async () => {
    await code.row("Session", "shop.py").click();
    const diff = page.locator(".monaco-diff-editor");
    await diff.locator(".line-delete").first().waitFor();
    await diff.locator(".view-line").filter({ hasText: "except Exception" }).first().waitFor();
    assert.ok(sandbox.read("shop.py").includes(FIX.old));
  });

  await code.step("approving writes the patch, and the open file shows it", async () => {
    await code.row("Session", "Approve and apply").click();
    await code.statusSays("no findings");
    assert.ok(!sandbox.read("shop.py").includes(FIX.old));
    await code.openFile("shop.py");
    await code.line(UNSAVED).waitFor();
    await code.line("except Exception").waitFor({ state: "detached" });
  });

  await code.step("the palette undoes it", async () => {
    await code.command("Afterpass: Undo the Patch");
    await code.line("except Exception").waitFor();
    assert.equal(sandbox.read("shop.py").replace(`  ${UNSAVED}`, ""), MESSY);
  });

  await code.step("an unsaved edit survives approval", async () => {
    await code.line("def total").click();
    await page.keyboard.press("End");
    await page.keyboard.insertText("  # Later.");
    await code.row("Session", "Approve and apply").click();
    await code.line("except Exception").waitFor({ state: "detached" });
    assert.match(sandbox.read("shop.py"), /# Later\./);
  });

  await code.step("a stale patch is marked, and rejected only after a confirmation", async () => {
    await code.row("Session", "Undo the patch").click();
    await code.row("Evidence", "Stale").waitFor();
    await code.row("Session", "Reject").click();
    await code.button(code.dialog, "Cancel").click();
    assert.equal(sandbox.json(["sessions"]).sessions[0].state, "undone");
    await code.row("Session", "Reject").click();
    await code.button(code.dialog, "Reject").click();
    await until(() => sandbox.json(["sessions"]).sessions[0].state === "rejected");
  });

  await code.step("a file that cannot be saved stops the action, and both texts stay", async () => {
    await code.line("def load").click();
    await page.keyboard.press("End");
    await page.keyboard.insertText("  # In the editor.");
    await page.locator(".tab.active.dirty").waitFor();
    sandbox.write("shop.py", MESSY);
    await code.row("Session", "Clean up the change").click();
    await code.toast("shop.py could not be saved").waitFor();
    await code.line("# In the editor.").waitFor();
    assert.equal(sandbox.read("shop.py"), MESSY);
    assert.equal(sandbox.json(["sessions"]).sessions.length, 1);
  });
});

// A session on a selection that needs a person, and outlives its daemon.

import assert from "node:assert/strict";
import { test } from "node:test";
import { FIX, MESSY, playground } from "../../../tests/clients/playground.mjs";
import { Workbench, until } from "./workbench.mjs";

test("a selection is cleaned up with a person's help", async (t) => {
  const sandbox = await playground(t, { asks: true });
  const code = await Workbench.open(t, sandbox);
  const latest = () => sandbox.json(["sessions"]).sessions[0];

  await code.step("a selection joins the scope", async () => {
    await code.statusSays("2 findings");
    await code.openSidebar();
    await code.toggle("Edit Scope");
    await code.openFile("shop.py");
    await code.select("def total", 2);
    await code.command("Afterpass: Add the Selection to the Edit Scope");
    await code.clickInline(code.row("Edit Scope", "shop.py:7-8"), "Remove from the Edit Scope");
    await code.row("Edit Scope", "shop.py:7-8").waitFor({ state: "detached" });
    await code.toggle("Edit Scope");
  });

  await code.step("a finding is dismissed with a reason", async () => {
    await code.line("import os").click();
    await code.codeAction("dismiss unused-import");
    await code.answer("Why is this no problem?", "A plugin needs it");
    await code.statusSays(/1 finding\b/);
    assert.match(sandbox.run(["dismiss", "--list"]).stdout, /A plugin needs it/);
  });

  await code.step("a code action starts a session on the selection", async () => {
    await code.select("def load", 5);
    await code.codeAction("clean up this selection");
    await code.statusSays("a command awaits you");
    assert.deepEqual(latest().scope.entries, ["shop.py:13-17"]);
  });

  await code.step("a command runs once the person has seen all of it", async () => {
    await code.button(code.toast("The model wants to run"), "Allow").click();
    await code.dialog.getByText("python3 -m unittest -v").waitFor();
    assert.ok(latest().pendingCommand);
    await code.button(code.dialog, "Allow").click();
    await code.row("Session", "Should bad input fail?").waitFor();
    assert.match(JSON.stringify(sandbox.requests), /Ran 2 tests/);
  });

  await code.step("a dead daemon gives one message, and the question comes back", async () => {
    await code.command("Notifications: Clear All Notifications");
    const { pid } = sandbox.json(["daemon", "status"]);
    process.kill(pid, "SIGKILL");
    await code.toast("the daemon has ended").waitFor();
    await until(() => ![pid, null, undefined].includes(sandbox.json(["daemon", "status"]).pid));
    await code.row("Session", "Should bad input fail?").waitFor();
    assert.equal((await code.takeNotifications()).length, 1);
  });

  await code.step("an answer in the person's own words resumes the session", async () => {
    await code.row("Session", "Answer in your own words").click();
    await code.input.getByText("Return nothing").waitFor();
    await code.answer("Should bad input fail?", "Let it fail");
    await code.row("Attempts", "2. accepted").waitFor();
    assert.match(JSON.stringify(sandbox.requests), /Let it fail/);
  });

  await code.step("the patch changes only the selection", async () => {
    await code.row("Session", "Approve and apply").waitFor();
    await code.contextMenu(code.row("Session", "Patch"), "Actions…");
    await code.pick("Show the patch");
    await code.page.locator(".monaco-diff-editor .line-delete").first().waitFor();
    await code.row("Session", "Approve and apply").click();
    await code.statusSays("no findings");
    assert.equal(sandbox.read("shop.py"), MESSY.replace(FIX.old, FIX.new));
  });
});

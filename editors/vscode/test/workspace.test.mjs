// Two repositories in one window, one behind a symlink, and another extension's inspections.

import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { MESSY, playground } from "../../../tests/clients/playground.mjs";
import { Workbench, until } from "./workbench.mjs";

const MARKUP = "$(bug) [a](command:b)";

test("a workspace has two repositories", async (t) => {
  const sandbox = await playground(t, { holds: true });
  sandbox.write("prices.json", '{\n  "tea": 1,\n  "tea": 2\n}\n');
  sandbox.write("tax.py", "import sys\n\nRATE = 20\n");
  fs.symlinkSync(sandbox.root, sandbox.outside("link"));
  const other = sandbox.addRepository(MARKUP, { "tool.py": "NAME = 1\n" });
  sandbox.write(`${other}/tool.py`, "import re\n\nNAME = 1\n");
  sandbox.write(
    `${other}/.vscode/settings.json`,
    JSON.stringify({ "afterpass.runs": ["nightly"] }),
  );
  const workspace = sandbox.outside("both.code-workspace");
  sandbox.write(workspace, JSON.stringify({ folders: [{ path: "link" }, { path: other }] }));
  const code = await Workbench.open(t, sandbox, { workspace });
  await code.page.setViewportSize({ width: 1200, height: 1400 });

  await code.step("each has its own rows, and markup in a name stays text", async () => {
    await code.openSidebar();
    await code.row("Findings", "shop").waitFor();
    await code.row("Findings", MARKUP).waitFor();
    await code.row("Findings", /re is imported/).click();
    await until(async () =>
      (await code.status.innerText()).replace("\u200b", "").includes(`(${MARKUP}): 1 finding`),
    );
  });

  await code.step("the JSON extension's warning and the task reach the model", async () => {
    await code.openFile("prices.json");
    await code.editor.locator(".squiggly-warning").first().waitFor();
    await code.command("Afterpass: Clean Up the Change, Given Its Task…");
    await code.pick("shop");
    await code.answer("What was the change meant to do?", "Add a price for tea");
    const sent = JSON.stringify(await until(() => sandbox.requests[0]));
    assert.match(sent, /Duplicate object key/);
    assert.match(sent, /Add a price for tea/);
    assert.deepEqual(
      sandbox.json(["sessions"], { cwd: other }).sessions.filter((it) => it.worktree === other),
      [],
    );
  });

  await code.step(
    "a cancelled session keeps the inspections as findings, and not our own",
    async () => {
      await code.row("Session", "Cancel").click();
      await code.row("Session", "Resume").waitFor();
      await code
        .row("Findings", /Duplicate object key/)
        .first()
        .waitFor();
      const { findings } = sandbox.json(["show"]);
      const files = findings.filter((it) => it.source === "inspection").map((it) => it.file);
      assert.deepEqual(new Set(files), new Set(["prices.json"]));
    },
  );

  await code.step("it resumes, and a patch of several files opens as one", async () => {
    sandbox.write(sandbox.outside("go"), "");
    await code.row("Session", "Resume").click();
    await code.row("Attempts", "2. accepted").waitFor();
    await code.row("Session", "Resume").waitFor();
    await code.command("Afterpass: Show the Patch");
    const headers = code.page.locator(".multiDiffEntry .header");
    for (const file of ["shop.py", "tax.py"]) await headers.filter({ hasText: file }).waitFor();
    assert.equal(sandbox.read("shop.py"), MESSY);
  });

  await code.step(
    "a folder's own settings apply, and a refusal shows its cause and remedy",
    async () => {
      await code.command("Afterpass: Clean Up the Change");
      await code.pick(/bug/);
      await code.toast(/no run named `nightly`\. None was detected: add/).waitFor();
    },
  );

  await code.step("a folder that leaves the workspace leaves the sidebar", async () => {
    sandbox.write(workspace, JSON.stringify({ folders: [{ path: "link" }] }));
    await code.row("Findings", MARKUP).waitFor({ state: "detached" });
    await code.statusSays("Afterpass: needs you");
  });
});

// A program that is missing, of another version or broken, in a workspace that is not trusted.

import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { playground } from "../../../tests/clients/playground.mjs";
import { binary } from "../../../tests/clients/sandbox.mjs";
import { Workbench, until } from "./workbench.mjs";

/** The real program, with a word changed on its way in (`stdin`) or out (`stdout`). */
const altered = (stream, from, to) => `#!${process.execPath}
const child = require("node:child_process").spawn(${JSON.stringify(binary)}, ["lsp"]);
const pass = (name, source, sink) => source.on("data", (chunk) =>
  sink.write(name === "${stream}" ? String(chunk).replace('${from}', '${to}') : chunk));
pass("stdin", process.stdin, child.stdin);
pass("stdout", child.stdout, process.stdout);
child.on("close", process.exit);
`;

test("faults and Restricted Mode", async (t) => {
  const sandbox = await playground(t);
  const program = sandbox.outside("program");
  const install = (text, file = program) => fs.writeFileSync(file, text, { mode: 0o755 });
  const choose = (path) =>
    sandbox.write(
      sandbox.outside("user-data/Machine/settings.json"),
      JSON.stringify({ "afterpass.path": path }),
    );
  install('#!/bin/sh\ntouch "$SANDBOX/ran"\n', sandbox.path("own"));
  sandbox.write(".vscode/settings.json", JSON.stringify({ "afterpass.path": sandbox.path("own") }));
  choose("./own");
  const code = await Workbench.open(t, sandbox, { isTrusted: false });
  const says = async (status, message) => {
    await code.statusSays(status);
    await code.toast(message).waitFor();
    assert.equal(await code.toasts.count(), 1);
  };
  const tryAgain = () => code.button(code.toasts, "Try Again").click();

  await code.step(
    "a missing program gives one message, and the project's own is not taken",
    async () => {
      await says("not installed", /\.\/own was not found.*cargo install/);
      await code.openSidebar();
      await code.welcome.getByText("The afterpass program was not found.").waitFor();
      assert.ok(!fs.existsSync(sandbox.outside("ran")));
    },
  );

  await code.step("a new path is tried at once, and a broken program is quoted", async () => {
    await code.command("Notifications: Clear All Notifications");
    install("#!/bin/sh\necho 'error: no such command' >&2\nexit 2\n");
    choose(program);
    await says("not running", /did not start: error: no such command\. Check/);
  });

  await code.step("a program of another protocol gives one message", async () => {
    install(altered("stdin", '"protocolVersion":1', '"protocolVersion":9'));
    await tryAgain();
    await says("version mismatch", /protocol version 9.*Update the older/);
  });

  await code.step("so does one without a sidebar", async () => {
    install(altered("stdout", '"sidebar":true', '"sidecar":true'));
    await tryAgain();
    await says("version mismatch", /does not match this extension\. Install both/);
    await code.welcome.getByText("different versions").waitFor();
  });

  await code.step("Restricted Mode has findings, and no way to start a session", async () => {
    install(`#!/bin/sh\nexec "${binary}" "$@"\n`);
    await code.button(code.welcome, "Try Again").click();
    await code.row("Findings", /os is imported/).waitFor();
    await code.row("Session", /Trust this workspace/).waitFor();
    assert.equal(await code.row("Session", "Clean up the change").count(), 0);
    await code.quickOpen(">Afterpass: ");
    await code.input.getByText("Afterpass: Restart").waitFor();
    assert.doesNotMatch(await code.input.innerText(), /Clean Up/);
    await code.page.keyboard.press("Escape");
  });

  await code.step("trust lets a session start, still with the user's program", async () => {
    await code.command("Workspaces: Manage Workspace Trust");
    await code.page
      .locator(".workspace-trust-editor")
      .getByRole("button", { name: /^Trust\b/ })
      .first()
      .click();
    await code.row("Session", "Clean up the change").waitFor();
    await code.command("Afterpass: Clean Up the Change");
    await until(() => sandbox.requests.length > 0);
    assert.ok(!fs.existsSync(sandbox.outside("ran")));
  });
});

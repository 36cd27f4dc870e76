import assert from "node:assert/strict";
import { test } from "node:test";
import { CLEAN, Editor, GATED_RUN, TRANSPORTS, UNUSED, eventually, range } from "./editor.mjs";
import { Sandbox } from "./sandbox.mjs";

const TWO_UNUSED = `import json\n${UNUSED}`;
const capabilities = { window: { workDoneProgress: true } };

for (const transport of TRANSPORTS) {
  test(`${transport}: cleaning a selection fixes only its lines, and tells the outcome`, async (t) => {
    const sandbox = new Sandbox(t, { "a.py": CLEAN });
    sandbox.write("a.py", TWO_UNUSED);
    const editor = await Editor.start(sandbox, { transport });
    await editor.open("a.py");
    const [clean] = await editor.actions("a.py", range(0, 0, 1, 0), ["refactor"]);
    const { session } = await editor.execute(clean);
    const { message } = await editor.hears("window/showMessage");
    assert.match(message, new RegExp(`1 fixed.*1 open.*afterpass show ${session}`));
    await editor.close("a.py");
    await editor.request("afterpass/decide", { session, decision: "apply", unverified: true });
    assert.equal(sandbox.read("a.py"), UNUSED);
    await editor.shows("a.py", ["unused-import"]);
  });
}

test("a selection joins the edit scope once it is saved", async (t) => {
  const sandbox = new Sandbox(t, { "a.py": CLEAN });
  const editor = await Editor.start(sandbox);
  await editor.open("a.py", TWO_UNUSED);
  const [, add] = await editor.actions("a.py", range(1, 0, 2, 3), ["refactor"]);
  await assert.rejects(editor.execute(add), /save it first/);
  await editor.save("a.py", TWO_UNUSED);
  assert.match(JSON.stringify(await editor.execute(add)), /a\.py:2-3/);
  assert.deepEqual(
    sandbox.json(["clean"]).fixed.map((it) => it.line),
    [2],
  );

  for (const command of [{ command: "other" }, { command: add.command.command, arguments: [{}] }]) {
    await assert.rejects(editor.execute({ command }), { code: -32602 });
  }
});

for (const place of ["the first folder", "another repository", "a linked worktree"]) {
  /** An editor on two worktrees, and the one of them that has a change. */
  async function twoFolders(t, files) {
    const sandbox = new Sandbox(t, files);
    const second =
      place === "a linked worktree"
        ? sandbox.addWorktree("second")
        : sandbox.addRepository("second", files);
    const cwd = place === "the first folder" ? sandbox.root : second;
    sandbox.write(`${cwd}/a.py`, UNUSED);
    const editor = await Editor.start(sandbox, { folders: [sandbox.root, second], capabilities });
    await editor.shows(`${cwd}/a.py`, ["unused-import"]);
    return { sandbox, editor, cwd, file: `${cwd}/a.py` };
  }

  test(`${place}: a terminal's session shows in the editor, which can cancel it`, async (t) => {
    const { sandbox, editor, cwd } = await twoFolders(t, {
      "a.py": CLEAN,
      "afterpass.toml": GATED_RUN,
    });
    const terminal = sandbox.spawn(["clean"], { cwd });
    terminal.stdout.resume();
    const { session } = await editor.hears(
      "afterpass/sessionChanged",
      (it) => it.state === "running",
    );
    const { token } = await editor.hears("$/progress", (it) => it.value.title === "Cleaning up");
    await editor.hears("$/progress", (it) => it.token === token && /gated/.test(it.value.message));

    await editor.notify("window/workDoneProgress/cancel", { token });
    await editor.hears("$/progress", (it) => it.token === token && it.value.kind === "end");
    assert.equal((await terminal.exited).status, 3);
    assert.equal(
      (await editor.request("afterpass/getSession", { caller: { cwd }, session })).stopReason,
      "cancelled",
    );
  });

  test(`${place}: the editor's session runs in that worktree's daemon, and outlives the editor`, async (t) => {
    const { sandbox, editor, cwd } = await twoFolders(t, {
      "a.py": CLEAN,
      "afterpass.toml": GATED_RUN,
    });
    const { session } = await editor.request("afterpass/startSession", { caller: { cwd } });
    editor.child.kill();
    await editor.child.exited;
    assert.deepEqual(sandbox.json(["daemon", "status"], { cwd }).sessions, [session]);
    sandbox.write(sandbox.outside("go"), "");
    await eventually(() => sandbox.json(["sessions"], { cwd }).sessions[0].state === "finished");
    assert.equal(sandbox.json(["show"], { cwd }).fixed.length, 1);
  });

  test(`${place}: apply refuses a dirty buffer until its editor has gone`, async (t) => {
    const { sandbox, editor, cwd, file } = await twoFolders(t, { "a.py": CLEAN });
    sandbox.json(["clean"], { cwd });
    await editor.open(file, `${UNUSED}\n`);
    await editor.shows(file, ["unused-import"]);
    await editor.request("afterpass/getSession", { caller: { cwd } });
    const apply = () => sandbox.run(["apply", "--unverified"], { cwd });
    assert.match(apply().stderr, /a\.py/);
    assert.equal(sandbox.read(file), UNUSED);
    editor.child.kill("SIGKILL");
    await eventually(() => apply().status === 0);
    assert.equal(sandbox.read(file), CLEAN);
  });
}

test("a rename waits until the editor has no unsaved text in its files", async (t) => {
  const source = "def total():\n    return total\n";
  const sandbox = new Sandbox(t, { "a.py": source });
  const editor = await Editor.start(sandbox);
  await editor.open("a.py", `${source}total()\n`);
  const request = { target: "total", newName: "amount" };
  await assert.rejects(editor.request("afterpass/rename", request), /unsaved changes in a.py/);
  assert.equal(sandbox.json(["rename", "total", "amount"]).error.kind, "conflict");
  assert.equal(sandbox.read("a.py"), source);
  await editor.close("a.py");
  assert.deepEqual((await editor.request("afterpass/rename", request)).written, ["a.py"]);
});

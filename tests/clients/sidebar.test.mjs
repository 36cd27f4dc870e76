// What the editors' plugins draw, and the one command through which they act.

import assert from "node:assert/strict";
import { test } from "node:test";
import { Editor, applyEdits, range } from "./editor.mjs";
import { MESSY, playground } from "./playground.mjs";

const flat = (items) => items.flatMap((item) => [item, ...flat(item.children)]);
const rows = (sidebar, kind) => flat(sidebar.sections.find((it) => it.kind === kind).items);
const labels = (sidebar, kind) => rows(sidebar, kind).map((it) => it.label);
const offer = (holder, kind) => holder.actions.find((it) => it.kind === kind);

async function plugin(sandbox, options = {}) {
  const editor = await Editor.start(sandbox, { options: { sidebar: true, ...options } });
  const latest = () => editor.all("afterpass/sidebarChanged").at(-1)?.sidebar;
  const sees = (test) => editor.until(() => [latest()].find((it) => it && test(it)));
  const act = ({ token }, more = {}) =>
    editor.execute({ command: { command: "afterpass.act", arguments: [{ token, ...more }] } });
  const take = async (kind, more) => act(offer(await sees((it) => offer(it, kind)), kind), more);
  await sees((it) => it.changed.length > 0);
  return { editor, sees, act, take };
}

test("a session goes from findings to an applied patch, and back", async (t) => {
  const sandbox = await playground(t, { holds: true });
  const { editor, sees, take } = await plugin(sandbox);
  assert.equal((await sees(() => true)).status.text, "2 findings");

  await take("start", { settings: { budget: { attempts: 1, tokens: 50_000, costUsd: 1 } } });
  const running = await sees((it) => it.status.tone === "near-limit");
  assert.match(running.status.text, /attempt limit · 0\/50k tokens · \$0.00\/\$1.00 · 1\/1 att/);
  assert.ok(labels(running, "attempts").includes("1. running"));
  sandbox.write(sandbox.outside("go"), "");

  const ended = await sees((it) => offer(it, "approve"));
  assert.equal(ended.status.tone, "needs-you");
  assert.ok(offer(ended.notice, "diff"));
  assert.ok(["Tests pass", "Review"].every((it) => labels(ended, "evidence").includes(it)));
  assert.ok(ended.uncovered[0].lines.includes(9));
  const [{ file, before, after }] = (await take("diff")).diff;
  assert.deepEqual([file, before], ["shop.py", MESSY]);

  await editor.open("shop.py", `${MESSY}# unsaved\n`);
  await assert.rejects(take("approve"), /unsaved/);
  await editor.close("shop.py");
  await take("approve");
  assert.equal(sandbox.read("shop.py"), after);
  await sees((it) => it.status.text === "no findings");
  await take("undo");
  assert.equal(sandbox.read("shop.py"), MESSY);

  sandbox.write("shop.py", `${MESSY}\nLIMIT = 5\n`);
  const stale = await sees((it) => labels(it, "evidence")[0] === "Stale");
  assert.deepEqual(stale.uncovered, []);
  await take("reject");
  await sees((it) => !offer(it, "approve"));
});

test("a command and a question reach a plugin that came later", async (t) => {
  const sandbox = await playground(t, { asks: true });
  const first = await plugin(sandbox);
  await first.take("start");
  await first.sees((it) => offer(it, "allow"));
  const { sees, take } = await plugin(sandbox);
  const asking = await sees((it) => offer(it, "allow"));
  assert.match(offer(asking, "allow").confirmation, /python3 -m unittest -v/);
  await take("allow");
  const asked = await sees((it) => offer(it, "answer"));
  assert.doesNotMatch(labels(asked, "session").join(), /afterpass resume|business-rule/);
  const { input } = offer(asked, "answer");
  assert.deepEqual(input.options, ["Raise", "Return nothing"]);
  await take("answer", { text: "Let it fail" });
  await sees((it) => labels(it, "attempts").includes("2. accepted"));
  assert.match(JSON.stringify(sandbox.requests), /Let it fail/);
});

test("an answer does not widen a selection's scope", async (t) => {
  const sandbox = await playground(t, { asks: true });
  const { editor, sees, act, take } = await plugin(sandbox);
  await editor.open("shop.py");
  const [clean] = await editor.actions("shop.py", range(12, 0, 17, 0), ["refactor"]);
  await act(clean.command.arguments[0]);
  await take("deny");
  assert.equal(offer(await sees((it) => offer(it, "answer")), "answer").confirmation, null);
  await take("answer", { text: "Raise" });
  await sees((it) => labels(it, "attempts").includes("2. accepted") && offer(it, "approve"));
  assert.match((await take("diff")).diff[0].after, /import os/);
});

test("a folder in no repository is said to be skipped", async (t) => {
  const sandbox = await playground(t);
  const folders = [sandbox.outside("home")];
  const editor = await Editor.start(sandbox, { folders, options: { sidebar: true } });
  assert.equal((await editor.hears("afterpass/folderSkipped")).error.kind, "repository");
});

test("a cancelled session resumes", async (t) => {
  const sandbox = await playground(t, { holds: true });
  const { sees, take } = await plugin(sandbox);
  await take("start");
  await sees((it) => labels(it, "attempts").includes("1. running"));
  await take("cancel");
  await sees((it) => offer(it, "resume"));
  sandbox.write(sandbox.outside("go"), "");
  await take("resume");
  await sees((it) => labels(it, "attempts").includes("2. accepted"));
});

test("the scope takes folders, and gives up files", async (t) => {
  const sandbox = await playground(t);
  const { editor, sees, act, take } = await plugin(sandbox);
  await assert.rejects(take("add-to-scope", { paths: ["file:///"] }), /is not in/);
  await take("add-to-scope", { paths: [editor.uri("docs")] });
  const widened = await sees((it) => labels(it, "scope").includes("docs/"));
  await act(rows(widened, "scope").find((it) => it.label === "shop.py").actions[0]);
  await sees((it) => rows(it, "scope").some((row) => row.icon === "excluded"));
  assert.deepEqual(sandbox.json(["clean", "--no-model"]).fixed, []);
});

test("a finding is fixed in the buffer, or dismissed with a reason", async (t) => {
  const sandbox = await playground(t);
  const { editor, sees, act } = await plugin(sandbox);
  const fix = rows(await sees(() => true), "findings").map((it) => offer(it, "fix"));
  const { edit } = await act(fix.find(Boolean));
  const fixed = applyEdits(MESSY, edit.changes[editor.uri("shop.py")]);
  assert.equal(fixed, MESSY.replace("import os\n", ""));

  await editor.open("shop.py");
  const { command } = (await editor.actions("shop.py", range(15, 6, 15, 6))).at(-1);
  assert.deepEqual([command.command, command.arguments[0].kind], ["afterpass.perform", "dismiss"]);
  await act(command.arguments[0], { text: "Callers expect None" });
  await sees((it) => it.status.text === "1 finding");
  assert.match(sandbox.run(["dismiss", "--list"]).stdout, /Callers expect None/);
});

test("an editor's inspection reaches the fixer and the evidence", async (t) => {
  const edit = { path: "shop.py", old: "if not prices:", new: "if len(prices) == 0:" };
  const sandbox = await playground(t, { edit });
  const content = MESSY.replace("pass\n", "raise ValueError(text)\n");
  sandbox.write("shop.py", content);
  const { editor, sees, take } = await plugin(sandbox);
  const diagnostics = [{ line: 8, severity: "error", message: "An array has no truth value" }];
  await editor.request("afterpass/submitDiagnostics", { file: "shop.py", content, diagnostics });
  await take("start");
  const ended = await sees((it) => offer(it, "approve"));
  assert.match(JSON.stringify(sandbox.requests[0]), /An array has no truth value/);
  assert.match((await take("diff")).diff[0].after, /len\(prices\) == 0/);
  assert.match(labels(ended, "evidence").join(), /The editor has not inspected the patch/);
});

test("a workspace that is not trusted is checked, and runs nothing", async (t) => {
  const sandbox = await playground(t);
  const start = offer(await (await plugin(sandbox)).sees(() => true), "start");
  const { sees, act } = await plugin(sandbox, { trusted: false });
  assert.equal(offer(await sees(() => true), "start"), undefined);
  await assert.rejects(act(start), /not trusted/);
  assert.deepEqual(sandbox.json(["sessions"]).sessions, []);
});

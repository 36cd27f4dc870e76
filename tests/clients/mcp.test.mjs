// `afterpass mcp`, driven by the official MCP SDK.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import test from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

import { Sandbox, binary } from "./sandbox.mjs";

const CODE = "export function total(a, b) {\n  return a + b;\n}\n";
const LITTERED = CODE.replace("  return", "  debugger;\n  return");
const TESTS = `import assert from "node:assert";
import test from "node:test";
import { total } from "./shop.mjs";

test("adds", () => assert.equal(total(1, 2), 3));
`;
const HANGS = "require('fs').writeFileSync(process.env.SANDBOX + '/pid', String(process.pid)); setInterval(() => {}, 1000)";

function shop(t, args = ["--test"]) {
  const config = `[[run]]\nname = "unit"\ncommand = ${JSON.stringify([process.execPath, ...args])}\n`;
  return new Sandbox(t, { "afterpass.toml": config, "shop.mjs": CODE, "shop.test.mjs": TESTS });
}

async function connect(sandbox, { command = binary, args = ["mcp"], cwd = sandbox.root } = {}) {
  const client = new Client({ name: "test", version: "1" });
  sandbox.atEnd(() => client.close());
  await client.connect(new StdioClientTransport({ command, args, cwd, env: sandbox.env }));
  return client;
}

async function call(client, name, args = {}, options = {}) {
  const { content, isError } = await client.callTool({ name, arguments: args }, undefined, options);
  const answer = JSON.parse(content[0].text);
  assert.equal(isError, "error" in answer, content[0].text);
  return answer;
}

async function until(condition) {
  while (!condition()) await sleep(20);
}

function isAlive(pid) {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    assert.equal(error.code, "ESRCH");
    return false;
  }
}

async function hangingRun(sandbox) {
  const file = sandbox.outside("pid");
  await until(() => fs.existsSync(file) && fs.statSync(file).size > 0);
  return Number(sandbox.read(file));
}

test("the tools say what they do, and none decides", async (t) => {
  const client = await connect(shop(t));
  const { tools } = await client.listTools();
  const readOnly = Object.fromEntries(tools.map((it) => [it.name, it.annotations.readOnlyHint]));
  const reading = { check: true, runs: true, evidence: true, api: true, conventions: true, refs: true };
  assert.deepEqual(readOnly, { ...reading, verify: false, debug: false, trace: false, rename: false });
  const options = Object.keys(tools[0].inputSchema.properties).sort();
  assert.deepEqual(options, ["all", "base", "commit", "failOn", "folder", "offset", "staged"]);
  for (const name of ["apply", "dismiss", "afterpass/decide"]) {
    await assert.rejects(client.callTool({ name }), { code: -32602 });
  }
  assert.equal(client.getServerVersion().name, "afterpass");
});

for (const args of [["mcp"], ["mcp", "--no-daemon"]]) {
  test(`${args.join(" ")}: check sees each write, and agrees with the command line`, async (t) => {
    const sandbox = shop(t);
    const client = await connect(sandbox, { args });
    assert.deepEqual((await call(client, "check")).findings, []);
    sandbox.write("shop.mjs", LITTERED);
    sandbox.write("query.sql", "select 1;\n");

    const [answer, report] = [await call(client, "check"), sandbox.json(["check"])];
    const outline = (it) => [it.id, it.rule, it.file, it.line, it.suggestedFix];
    assert.equal(answer.findings[0].rule, "debugger-statement");
    assert.deepEqual(answer.findings.map(outline), report.findings.map(outline));
    assert.ok(answer.notVerified.length > 0);
    assert.deepEqual(answer.notVerified, report.notVerified);

    const open = async (args) => (await call(client, "check", args)).open;
    assert.equal(await open({ staged: true }), 0);
    sandbox.commit();
    const choices = [{ commit: "HEAD" }, { base: "HEAD" }, { base: "main", commit: "", all: false }];
    assert.deepEqual(await Promise.all(choices.map(open)), [1, 0, 1]);
    const folded = await call(client, "check", { failOn: "critical" });
    assert.deepEqual(folded.leftOut, ["findings below `failOn` critical: 1"]);
  });

  test(`${args.join(" ")}: cancelling verify ends the tests, and the server goes on`, async (t) => {
    const sandbox = shop(t, ["-e", HANGS]);
    sandbox.write("shop.mjs", LITTERED);
    const [client, abort] = [await connect(sandbox, { args }), new AbortController()];
    const verifying = call(client, "verify", {}, { signal: abort.signal });
    const pid = await hangingRun(sandbox);
    abort.abort();
    await assert.rejects(verifying, /abort/i);
    await until(() => !isAlive(pid));
    assert.equal((await call(client, "check")).open, 1);
  });

  test(`${args.join(" ")}: an agent that leaves takes its tests with it`, async (t) => {
    const sandbox = shop(t, ["-e", HANGS]);
    sandbox.write("shop.mjs", LITTERED);
    const client = await connect(sandbox, { args });
    const verifying = Promise.allSettled([call(client, "verify")]);
    const pid = await hangingRun(sandbox);
    await client.close();
    await verifying;
    await until(() => !isAlive(pid));
  });
}

test("runs lists the names that verify takes, a page at a time", async (t) => {
  const sandbox = shop(t);
  const tasks = Array.from({ length: 30 }, (_, at) => ({ label: `task ${at}`, command: "true" }));
  sandbox.write(".vscode/tasks.json", JSON.stringify({ tasks }));
  const client = await connect(sandbox);
  const first = await call(client, "runs", {});
  assert.equal(first.runs[0].default, true);
  assert.match(first.leftOut[0], /from `offset` 25/);
  assert.equal((await call(client, "runs", { offset: 25 })).runs.at(-1).name, "task 29");
});

test("refs finds the uses of a symbol, and rename changes them or nothing", async (t) => {
  const sandbox = shop(t);
  const client = await connect(sandbox);
  const found = await call(client, "refs", { target: "total" });
  assert.deepEqual(found.definitions, ["shop.mjs:1:17 export function total(a, b) {"]);
  assert.deepEqual(found.references.map((it) => it.split(" ", 3).join(" ")), [
    "resolved import shop.test.mjs:3:10",
    "resolved call shop.test.mjs:5:33",
  ]);
  assert.deepEqual(found.callers, ["resolved shop.test.mjs:5:6 adds"]);
  assert.match((await call(client, "refs", { target: "totl" })).error.remedy, /Did you mean `total`/);

  const refused = await call(client, "rename", { target: "total", newName: "test" });
  assert.match(refused.error.cause, /shop.test.mjs:2:8 {2}collision/);
  const planned = await call(client, "rename", { target: "shop.mjs:1", newName: "sum", dryRun: true });
  assert.match(planned.patch, /^\+export function sum/m);
  assert.equal(sandbox.git(["status", "--porcelain"]), "");

  const renamed = await call(client, "rename", { target: "total", newName: "sum" });
  assert.deepEqual(renamed.written, ["shop.mjs", "shop.test.mjs"]);
  assert.equal((await call(client, "verify")).verification.status, "passed");
  assert.equal(sandbox.read("shop.mjs"), CODE.replace("total", "sum"));
});

test("refs and rename say what a language server has settled", async (t) => {
  if (spawnSync("typescript-language-server", ["--version"]).error) {
    assert.notEqual(process.env.CI, "true", "typescript-language-server must be installed in CI");
    return t.skip("typescript-language-server is not installed");
  }
  const sandbox = new Sandbox(t, {
    "shelves.ts": `class Shelf { size() {} }
class Crate { size: Measure = () => {}; }
type Same<T> = T extends infer U ? U : never;
export const one = (it: Same<Shelf>) => it.size();
export const other = (it: Same<Crate>) => it.size();
interface Measure { (): void }
`,
  });
  sandbox.env.AFTERPASS_LANGUAGE_SERVERS = "typescript-language-server";
  const client = await connect(sandbox);
  const found = await call(client, "refs", { target: "Shelf.size" });
  assert.match(found.references.join(), /^resolved call \(by typescript-language-server\) shelves.ts:4:[^,]*$/);
  assert.match(found.ruledOut[0], /^shelves.ts:5:.* means shelves.ts:2:15 Crate.size/);
  const renamed = await call(client, "rename", { target: "Shelf.size", newName: "width" });
  assert.deepEqual([renamed.places, renamed.settled.length], [2, 2]);
});

test("paging reaches every reference", async (t) => {
  const sandbox = shop(t);
  sandbox.write("many.mjs", `import { total } from "./shop.mjs";\n${"total(1, 2);\n".repeat(600)}`);
  const [client, seen] = [await connect(sandbox), new Set()];
  while (seen.size < 603) {
    const answer = await call(client, "refs", { target: "total", offset: seen.size });
    assert.ok(answer.references.length > 0 && Buffer.byteLength(JSON.stringify(answer)) < 12000);
    assert.ok(answer.leftOut.length > 0);
    for (const reference of answer.references) seen.add(reference);
  }
});

test("a long answer is bounded, and paging reaches every finding", async (t) => {
  const sandbox = shop(t);
  const source = `debugger; // ${"é".repeat(210)}\n${"globalThis.run();\n".repeat(5)}`;
  for (let n = 0; n < 70; n++) sandbox.write(`part${n}.mjs`, source);
  const [client, ids] = [await connect(sandbox), new Set()];
  for (let offset = 0; offset < 70; offset = ids.size) {
    const answer = await call(client, "check", { offset });
    assert.ok(Buffer.byteLength(JSON.stringify(answer)) < 12000);
    answer.findings.forEach((it) => ids.add(it.id));
    assert.ok(ids.size > offset);
    assert.match(answer.findings[0].quote, /é…$/);
    const more = `further findings, from \`offset\` ${ids.size}: ${70 - ids.size}`;
    assert.equal(answer.leftOut.includes(more), ids.size < 70);
  }
  assert.equal(ids.size, 70);
});

test("verify names the new failure, with progress", async (t) => {
  const sandbox = shop(t);
  sandbox.write("shop.mjs", CODE.replace("+", "*"));
  const updates = [];
  const onprogress = (update) => updates.push(update);
  const { verification } = await call(await connect(sandbox), "verify", {}, { onprogress });
  assert.equal(verification.status, "failed");
  assert.match(verification.newFailures[0].name, /adds/);
  const { exception, frame } = verification.newFailures[0];
  assert.deepEqual([exception, frame.file, frame.line], ["AssertionError", "shop.test.mjs", 5]);
  assert.ok(updates.some((it) => it.message === "Running unit on the change"));
  assert.deepEqual(updates.map((it) => it.progress), updates.map((_, index) => index + 1));
});

test("evidence shows a terminal's session, and leaves the tree alone", async (t) => {
  const sandbox = shop(t);
  sandbox.write("shop.mjs", LITTERED);
  const client = await connect(sandbox);
  assert.match((await call(client, "evidence")).error.remedy, /afterpass clean/);
  const { session, patch } = sandbox.json(["clean"]);
  const answer = await call(client, "evidence");
  assert.deepEqual([answer.session, answer.outcome, answer.patch], [session, "needs-approval", patch]);
  assert.deepEqual(answer.fixed, ["shop.mjs:2 debugger-statement"]);
  assert.equal(sandbox.read("shop.mjs"), LITTERED);
});

test("a server started elsewhere asks for the folder, and takes it", async (t) => {
  const sandbox = shop(t);
  sandbox.write("shop.mjs", LITTERED);
  const client = await connect(sandbox, { cwd: sandbox.folder });
  assert.match((await call(client, "check")).error.remedy, /`folder`/);
  assert.equal((await call(client, "check", { folder: sandbox.root })).open, 1);
  assert.equal((await call(client, "check", { folder: sandbox.addRepository("other", {}) })).open, 0);
});

test("the entry that init writes for Cursor starts a server in the project", async (t) => {
  const sandbox = shop(t);
  sandbox.write("shop.mjs", LITTERED);
  sandbox.run(["init", "--mcp", "cursor"]);
  const entry = JSON.parse(sandbox.read(".cursor/mcp.json")).mcpServers.afterpass;
  const args = entry.args.map((it) => it.replace("${workspaceFolder}", sandbox.root));
  assert.equal((await call(await connect(sandbox, { args, cwd: sandbox.folder }), "check")).open, 1);
});

test("an agent can stop at a line, and trace calls", async (t) => {
  const client = await connect(shop(t));
  const stopped = await call(client, "debug", { at: "shop.mjs:2", expressions: ["a - b"], hits: 0 });
  assert.deepEqual(stopped.lines.slice(0, 4), ["Hit 1: total at shop.mjs:2", "  a - b = -1", "  a = 1", "  b = 2"]);
  const traced = await call(client, "trace", { functions: ["total"], test: "adds" });
  assert.deepEqual(traced.lines, ["total(a=1, b=2) -> 3"]);
});

test("an agent can ask for the conventions before it writes", async (t) => {
  const sandbox = shop(t);
  for (const n of [1, 2, 3, 4, 5, 6]) sandbox.write(`api/p${n}.py`, "def f():\n    raise ApiError\n");
  sandbox.commit();
  sandbox.git(["branch", "--force", "main"]);
  const { conventions } = await call(await connect(sandbox), "conventions", { paths: ["api/new.py"] });
  assert.match(conventions[0].statement, /^6 of 6 errors made in api\/ are ApiError/);
  assert.deepEqual(conventions[0].examples, ["api/p1.py:2", "api/p2.py:2"]);
});

test("an agent can ask for a dependency's API", async (t) => {
  const sandbox = shop(t);
  sandbox.write("package.json", "{}");
  sandbox.write("node_modules/slug/package.json", '{"version": "2.1.0", "types": "main.d.ts"}');
  sandbox.write("node_modules/slug/main.d.ts", "export function slug(text: string): string;");
  const api = await call(await connect(sandbox), "api", { symbol: "slug.slug" });
  assert.deepEqual([api.version, api.signatures], ["2.1.0", ["export function slug(text: string): string"]]);
});

test("mistakes are tool errors with a cause and a remedy", async (t) => {
  const client = await connect(shop(t));
  for (const [name, args, cause] of [
    ["check", { base: "mian" }, /unknown revision/],
    ["check", { staged: true, all: true }, /different change/],
    ["check", { stagd: true }, /stagd/],
    ["check", { offset: "x" }, /wrong arguments/],
    ["check", { folder: "nowhere" }, /no folder/],
    ["verify", { runs: ["other"] }, /other/],
  ]) {
    const { error } = await call(client, name, args);
    assert.match(error.cause, cause);
    assert.ok(error.remedy);
  }
});

test("a daemon that was killed is replaced at the next call", async (t) => {
  const sandbox = shop(t);
  const client = await connect(sandbox);
  const daemon = () => sandbox.json(["daemon", "status"]).pid;
  await call(client, "check");
  const first = daemon();
  assert.ok(first > 0);
  process.kill(first, "SIGKILL");
  await until(() => daemon() !== first);
  sandbox.write("shop.mjs", LITTERED);
  assert.equal((await call(client, "check")).open, 1);
  assert.ok(daemon() > 0);
});

function rawErrors(sandbox, lines) {
  const clientInfo = { name: "test", version: "1" };
  const params = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo };
  const message = (fields) => JSON.stringify({ jsonrpc: "2.0", ...fields });
  const input = [
    message({ id: 1, method: "initialize", params }),
    message({ method: "notifications/initialized" }),
    ...lines,
    message({ id: 2, method: "ping" }),
    "",
  ].join("\n");
  const { stdout } = spawnSync(binary, ["mcp"], { input, cwd: sandbox.root, env: sandbox.env, encoding: "utf8" });
  const replies = stdout.trim().split("\n").map((line) => JSON.parse(line));
  return {
    codes: replies.flatMap((reply) => reply.error?.code ?? []).sort((a, b) => a - b),
    goesOn: replies.some((reply) => reply.id === 2 && "result" in reply),
  };
}

test("a bad line gets its error, and the server goes on", (t) => {
  const unknown = JSON.stringify({ jsonrpc: "2.0", id: 3, method: "nothing/here" });
  const outcome = rawErrors(shop(t), ["{not json", "", "{}", unknown]);
  assert.deepEqual(outcome, { codes: [-32700, -32601, -32600], goesOn: true });
});

test("an oversized line gets an error, and closes the server", (t) => {
  const outcome = rawErrors(shop(t), [`"${"x".repeat(33 << 20)}"`]);
  assert.deepEqual(outcome, { codes: [-32600], goesOn: false });
});

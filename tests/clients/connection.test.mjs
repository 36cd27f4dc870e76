import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import { test } from "node:test";
import rpc from "vscode-jsonrpc/node.js";
import {
  CLEAN,
  Editor,
  GATED_RUN,
  TRANSPORTS,
  UNUSED,
  connect,
  eventually,
  readerOf,
  uriOf,
} from "./editor.mjs";
import { Sandbox } from "./sandbox.mjs";

const framed = (body) =>
  Buffer.concat([
    Buffer.from(`Content-Length: ${Buffer.byteLength(body)}\r\n\r\n`),
    Buffer.from(body),
  ]);
const explain = (id) =>
  JSON.stringify({
    jsonrpc: "2.0",
    id,
    method: "afterpass/explain",
    params: { caller: { cwd: "/" } },
  });

/** Writes any bytes, and reads with vscode-jsonrpc. */
function raw(sandbox, transport) {
  const link = { ...connect(sandbox, transport), answers: [] };
  readerOf(link.output).listen((message) => link.answers.push(message));
  link.next = async () => {
    await eventually(() => link.answers.length);
    return link.answers.shift();
  };
  return link;
}

async function gatedProcess(sandbox) {
  const pid = () =>
    fs.existsSync(sandbox.outside("pid")) && Number(sandbox.read(sandbox.outside("pid")));
  await eventually(pid);
  return pid();
}

function isAlive(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

for (const transport of TRANSPORTS) {
  test(`${transport}: a wrong message gets its error, and the connection goes on`, async (t) => {
    const link = raw(new Sandbox(t), transport);
    const request = (fields) => JSON.stringify({ jsonrpc: "2.0", id: 7, ...fields });
    for (const [body, code, id] of [
      ["{", -32700, null],
      ["", -32700, null],
      [Buffer.from([0x22, 0xff, 0x22]), -32700, null],
      ["[".repeat(100_000), -32700, null],
      ["3", -32600, null],
      [`[${explain(1)}]`, -32600, null],
      [request({}), -32600, 7],
      [request({ method: 1 }), -32600, 7],
      [request({ jsonrpc: "1.0", method: "afterpass/explain" }), -32600, 7],
      [request({ method: "no/such" }), -32601, 7],
      [request({ method: "$/no" }), -32601, 7],
      [request({ method: "afterpass/decide" }), -32602, 7],
      [request({ method: "afterpass/check", params: { caller: 1 } }), -32602, 7],
      [request({ method: "afterpass/check", params: { caller: { cwd: "." } } }), -32602, 7],
      [request({ method: "initialize", params: { capabilities: 1 } }), -32602, 7],
      [request({ method: "workspace/symbol", params: { query: "" } }), -32002, 7],
    ]) {
      link.input.write(framed(body));
      const answer = await link.next();
      assert.deepEqual([answer.error.code, answer.id], [code, id], String(body).slice(0, 80));
      assert.ok(answer.error.data.cause && answer.error.data.remedy);
    }
    for (const unanswered of [
      { method: "no/such" },
      { method: "$/cancelRequest" },
      { id: 99, result: null },
    ]) {
      link.input.write(framed(JSON.stringify({ jsonrpc: "2.0", ...unanswered })));
    }
    for (const id of ["text", -1]) {
      link.input.write(framed(explain(id)));
      const answer = await link.next();
      assert.ok(answer.id === id && answer.result.rules.length);
    }
  });

  test(`${transport}: broken framing or an oversized message closes only that connection`, async (t) => {
    const sandbox = new Sandbox(t);
    const bystander = await Editor.start(sandbox);
    for (const [bytes, code, cause] of [
      [explain(1), -32700, /not framed/],
      ["Content-Length: many\r\n\r\n", -32700, /not a number/],
      [`Content-Length: ${32 * 2 ** 20 + 1}\r\n\r\n{`, -32600, /32 MiB/],
    ]) {
      const link = raw(sandbox, transport);
      const closed = once(link.output, "close");
      link.input.write(bytes);
      const { error } = await link.next();
      assert.equal(error.code, code);
      assert.match(error.message, cause);
      await closed;
      if (link.child) assert.equal((await link.child.exited).status, 2);
    }
    assert.ok((await bystander.sync()).rules.length);
  });

  test(`${transport}: cancelling a call, or leaving, ends its processes`, async (t) => {
    const sandbox = new Sandbox(t, { "a.py": CLEAN, "afterpass.toml": GATED_RUN });
    sandbox.write("a.py", UNUSED);
    const editor = await Editor.start(sandbox, { transport });
    const params = { caller: { env: sandbox.env } };
    const source = new rpc.CancellationTokenSource();
    const verifying = editor.request("afterpass/verify", params, source.token);
    const cancelled = await gatedProcess(sandbox);
    source.cancel();
    await assert.rejects(verifying, { code: -32800 });
    await eventually(() => !isAlive(cancelled));

    fs.rmSync(sandbox.outside("pid"));
    const abandoned = assert.rejects(editor.request("afterpass/verify", params), /disposed/);
    const left = await gatedProcess(sandbox);
    editor.input.destroy();
    editor.output.destroy();
    await eventually(() => !isAlive(left));
    editor.rpc.dispose();
    await abandoned;
  });

  test(`${transport}: a client that only stops sending still gets its answers`, async (t) => {
    const sandbox = new Sandbox(t, { "a.py": CLEAN, "afterpass.toml": GATED_RUN });
    sandbox.write("a.py", UNUSED);
    const link = raw(sandbox, transport);
    const closed = once(link.output, "close");
    const send = (id, method, params) => JSON.stringify({ jsonrpc: "2.0", id, method, params });
    link.input.write(framed(send(1, "initialize", { rootPath: sandbox.root, capabilities: {} })));
    link.input.end(framed(send(2, "afterpass/verify", { caller: { env: sandbox.env } })));
    await gatedProcess(sandbox);
    sandbox.write(sandbox.outside("go"), "");
    assert.equal((await link.next()).id, 1);
    assert.equal((await link.next()).result.verification.runs[0].exitCode, 0);
    await closed;
    if (link.child) assert.deepEqual(await link.child.exited, { status: 0, stderr: "" });
  });

  test(`${transport}: the default caller is the first folder in a repository`, async (t) => {
    const sandbox = new Sandbox(t, { "a.py": CLEAN });
    sandbox.write("a.py", UNUSED);
    sandbox.write(sandbox.outside("notes/todo.txt"), "");
    const folders = [sandbox.outside("notes"), sandbox.root];
    const editor = await Editor.start(sandbox, { transport, folders });
    const { byPosition } = rpc.ParameterStructures;
    for (const params of [[], [{}], [{ caller: null, change: null }], [undefined], [byPosition]]) {
      assert.equal((await editor.request("afterpass/check", ...params)).findings.length, 1);
    }
  });
}

for (const transport of ["stdio", "no-daemon"]) {
  test(`${transport}: exit ends the process while its input is open`, async (t) => {
    const sandbox = new Sandbox(t);
    const orderly = await Editor.start(sandbox, { transport });
    assert.equal(sandbox.json(["daemon", "status"]).pid > 0, transport === "stdio");
    assert.equal(await orderly.request("shutdown"), null);
    await assert.rejects(orderly.sync(), { code: -32600 });
    await orderly.notify("exit");
    assert.deepEqual(await orderly.child.exited, { status: 0, stderr: "" });

    const abrupt = await Editor.start(sandbox, { transport });
    await abrupt.notify("exit");
    assert.deepEqual(await abrupt.child.exited, { status: 1, stderr: "" });
  });

  test(`${transport}: exit does not wait for a call`, async (t) => {
    const sandbox = new Sandbox(t, { "a.py": CLEAN, "afterpass.toml": GATED_RUN });
    sandbox.write("a.py", UNUSED);
    const editor = await Editor.start(sandbox, { transport });
    editor.request("afterpass/verify").catch(() => {});
    const running = await gatedProcess(sandbox);
    await editor.notify("exit");
    assert.equal((await editor.child.exited).status, 1);
    await eventually(() => !isAlive(running));
  });
}

test("without initialize, a request on the socket is about the daemon's worktree", async (t) => {
  const sandbox = new Sandbox(t, { "a.py": CLEAN });
  sandbox.write("a.py", UNUSED);
  const report = await new Editor(sandbox, "socket").request("afterpass/check");
  assert.deepEqual(report, sandbox.json(["check"]));
});

test("an editor that names no folder gets diagnostics for the server's own", async (t) => {
  const sandbox = new Sandbox(t, { "a.py": CLEAN });
  const editor = await Editor.start(sandbox, { transport: "socket", folders: [] });
  await editor.open("a.py", UNUSED);
  await editor.shows("a.py", ["unused-import"]);
});

test("workspace symbols see a write at once", async (t) => {
  const sandbox = new Sandbox(t, { "a.py": CLEAN });
  const editor = await Editor.start(sandbox);
  for (let round = 0; round < 10; round++) {
    const find = () => editor.request("workspace/symbol", { query: `fresh_${round}` });
    fs.mkdirSync(sandbox.path(`new${round}`));
    assert.deepEqual(await find(), []);
    sandbox.write(`new${round}/b.py`, `def fresh_${round}():\n    pass\n`);
    assert.equal((await find()).length, 1);
  }
});

test("a dead daemon ends the relay with one message", async (t) => {
  const sandbox = new Sandbox(t);
  const editor = await Editor.start(sandbox);
  await editor.sync();
  process.kill(sandbox.json(["daemon", "status"]).pid, "SIGKILL");
  const { status, stderr } = await editor.child.exited;
  assert.equal(status, 2);
  assert.equal(stderr.match(/the daemon has ended/g).length, 1);
  assert.match(stderr, /Restart the language server/);
});

test("where no daemon can start, the editor is served all the same", async (t) => {
  const sandbox = new Sandbox(t, { "a.py": CLEAN });
  sandbox.write(sandbox.outside("home/state/daemons"), "not a folder");
  assert.equal(sandbox.run(["daemon", "start"]).status, 2);
  sandbox.write("a.py", UNUSED);
  const editor = await Editor.start(sandbox);
  await editor.shows("a.py", ["unused-import"]);
  assert.equal((await editor.request("afterpass/check")).findings.length, 1);
});

test("initialize exchanges the protocol version, and takes a root URI", async (t) => {
  const sandbox = new Sandbox(t, { "a.py": CLEAN });
  sandbox.write("a.py", UNUSED);
  const editor = new Editor(sandbox);
  const initialize = (initializationOptions) =>
    editor.request("initialize", {
      rootUri: uriOf(sandbox.root),
      capabilities: {},
      initializationOptions,
    });
  await assert.rejects(initialize({ protocolVersion: 2 }), /protocol version 2/);
  await assert.rejects(initialize({ debounceMs: -1 }), { code: -32602 });
  assert.equal((await initialize()).capabilities.experimental.afterpass.protocolVersion, 1);
  await assert.rejects(initialize(), { code: -32600 });
  assert.equal((await editor.request("afterpass/check")).findings[0].rule, "unused-import");
});

test("a client that stops reading stalls nobody, and is read no further", async (t) => {
  const sandbox = new Sandbox(t, { "a.py": CLEAN });
  sandbox.write("a.py", UNUSED);
  const { input: deaf } = connect(sandbox, "socket");
  deaf.pause();
  deaf.write(Buffer.concat(Array.from({ length: 50_000 }, (_, id) => framed(explain(id)))));

  const editor = await Editor.start(sandbox);
  await editor.shows("a.py", ["unused-import"]);
  assert.equal(sandbox.json(["clean"]).fixed.length, 1);
  assert.ok(deaf.writableLength > 0);
});

test("32 clients at once each get their own answers", async (t) => {
  const sandbox = new Sandbox(t, { "a.py": CLEAN, "b.py": "LIMIT = 1\n" });
  sandbox.write("b.py", "import json\nLIMIT = 1\n");
  const cold = sandbox.json(["check", "--no-daemon"]);
  const client = async (_, index) => {
    const editor = await Editor.start(sandbox, { transport: index % 4 ? "socket" : "stdio" });
    await editor.open("a.py", `${"\n".repeat(index)}${UNUSED}`);
    const [diagnostic] = await editor.shows("a.py", ["unused-import"]);
    assert.equal(diagnostic.range.start.line, index);
    assert.deepEqual((await editor.request("afterpass/check", {})).findings, cold.findings);
  };
  await Promise.all(Array.from({ length: 32 }, client));
});

import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { CLEAN, Editor, TRANSPORTS, UNUSED, applyEdits, range, uriOf } from "./editor.mjs";
import { Sandbox } from "./sandbox.mjs";

const LONG = (name) => `def ${name}(orders, rate):
    result = []
    for order in orders:
        if order.quantity > 0 and not order.cancelled:
            price = order.unit_price * order.quantity
            tax = round(price * rate, 2)
            result.append((order.number, price + tax, order.customer.name))
    result.sort(key=lambda row: row[1], reverse=True)
    return result
`;

for (const transport of TRANSPORTS) {
  test(`${transport}: diagnostics follow a buffer that nobody else sees`, async (t) => {
    const sandbox = new Sandbox(t, { "a.py": CLEAN });
    const [editor, other] = [
      await Editor.start(sandbox, { transport }),
      await Editor.start(sandbox, { transport }),
    ];
    await editor.open("a.py");
    await editor.change(
      "a.py",
      { range: range(0, 0, 0, 0), text: "import s\n" },
      { range: range(0, 7, 0, 7), text: "o" },
    );
    const [diagnostic] = await editor.shows("a.py", ["unused-import"]);
    assert.deepEqual(
      [diagnostic.source, diagnostic.severity, diagnostic.tags],
      ["afterpass", 2, [1]],
    );
    assert.equal(editor.published("a.py").at(-1).version, 2);
    assert.deepEqual((await editor.request("afterpass/check", {})).findings, []);
    await other.open("a.py");
    await other.shows("a.py", []);

    await editor.close("a.py");
    await editor.shows("a.py", []);
    sandbox.write("a.py", UNUSED);
    await editor.shows("a.py", ["unused-import"]);
    assert.equal(diagnostic.data.id, (await editor.request("afterpass/check", {})).findings[0].id);
    sandbox.git(["checkout", "--quiet", "."]);
    await editor.shows("a.py", []);
  });
}

test("only changed sets are sent again, and always the edited document's", async (t) => {
  const sandbox = new Sandbox(t, { "a.py": CLEAN, "b.py": CLEAN });
  sandbox.write("a.py", UNUSED);
  const editor = await Editor.start(sandbox, { options: { debounceMs: undefined } });
  await editor.open("b.py");
  for (const text of ["total([1])\n", "total([2])\n"]) {
    await editor.change("b.py", { range: range(9, 0, 9, 0), text });
    await editor.shows("b.py", []);
  }
  assert.equal(editor.published("a.py").length, 1);
});

test("a copy points at its original", async (t) => {
  const sandbox = new Sandbox(t, { "a.py": LONG("invoice"), "b.py": "" });
  const editor = await Editor.start(sandbox);
  await editor.open("b.py", `${LONG("receipt")}\n\nrows = receipt([], 1)\n`);
  const find = () =>
    editor
      .published("b.py")
      .at(-1)
      ?.diagnostics.find((it) => it.code === "duplicate-function");
  const { location } = (await editor.until(find)).relatedInformation[0];
  assert.deepEqual(location, { uri: editor.uri("a.py"), range: range(0, 0, 0, 26) });
});

test("a typo in the settings is shown once", async (t) => {
  const sandbox = new Sandbox(t, { "a.py": CLEAN });
  sandbox.write("afterpass.toml", "[budgte]\n");
  const editor = await Editor.start(sandbox);
  await editor.open("a.py");
  await editor.shows("a.py", []);
  await editor.change("a.py", { text: UNUSED });
  await editor.shows("a.py", []);
  fs.rmSync(sandbox.path("afterpass.toml"));
  await editor.shows("a.py", ["unused-import"]);
  const messages = editor.all("window/showMessage");
  assert.equal(messages.length, 1);
  assert.match(messages[0].message, /budgte/);
});

for (const [encoding, width] of [
  ["utf-8", (text) => Buffer.byteLength(text)],
  ["utf-16", (text) => text.length],
  ["utf-32", (text) => [...text].length],
]) {
  test(`${encoding}: positions count past emoji, CJK, CR LF and a byte order mark`, async (t) => {
    const [name, before] = ["my café/字 #1%.py", 'x = "🙂字"; '];
    const sandbox = new Sandbox(t, { [name]: `\ufeff${before}y = 1\r\n` }, "a repositöry");
    sandbox.write(name, `\ufeff${before}breakpoint()\r\n`);
    const capabilities = { general: { positionEncodings: ["utf-7", encoding, "utf-16"] } };
    const editor = await Editor.start(sandbox, { capabilities });
    assert.equal(editor.capabilities.positionEncoding, encoding);
    const starts = async (rules) => (await editor.shows(name, rules)).map((it) => it.range.start);
    assert.deepEqual(await starts(["debugger-statement"]), [{ line: 0, character: width(before) }]);

    await editor.open(name);
    await editor.until(() => editor.published(name).at(-1).version);
    const quote = width('\ufeffx = "🙂字');
    await editor.change(name, { range: range(0, quote, 0, quote), text: "𝒳" });
    assert.deepEqual(await starts(["debugger-statement"]), [
      { line: 0, character: width(`\ufeff𝒳${before}`) },
    ]);
    await editor.change(name, { range: range(0, 99, 0, 99), text: `\r\n${before}breakpoint()` });
    const [, second] = await starts(["debugger-statement", "debugger-statement"]);
    assert.deepEqual(second, { line: 1, character: width(before) });
  });
}

test("half a surrogate pair keeps a buffer in step, and an unreadable change forgets it", async (t) => {
  const editor = await Editor.start(new Sandbox(t, { "a.py": CLEAN }));
  await editor.open("a.py", 'len("\ud83d"); breakpoint()\n');
  assert.equal((await editor.shows("a.py", ["debugger-statement"]))[0].range.start.character, 10);
  await editor.change("a.py", { range: "wrong" });
  await editor.shows("a.py", []);
  await editor.hears("window/logMessage", (it) => /didChange/.test(it.message));
});

test("a quick fix is for the buffer as it is, however late the diagnostics are", async (t) => {
  const sandbox = new Sandbox(t, { "a.py": CLEAN });
  const capabilities = { workspace: { workspaceEdit: { documentChanges: true } } };
  const editor = await Editor.start(sandbox, { capabilities, options: { debounceMs: 3_600_000 } });
  await editor.open("a.py", UNUSED);
  await editor.shows("a.py", ["unused-import"]);
  await editor.change("a.py", { range: range(0, 0, 0, 0), text: "# Prices 🙂\n" });

  assert.deepEqual(await editor.actions("a.py", range(0, 0, 0, 0)), []);
  const [fix, dismiss] = await editor.actions("a.py", range(1, 0, 1, 0), ["quickfix"]);
  const [{ textDocument, edits }] = fix.edit.documentChanges;
  assert.deepEqual([fix.isPreferred, textDocument.version], [true, 2]);
  assert.equal(applyEdits(`# Prices 🙂\n${UNUSED}`, edits), `# Prices 🙂\n${CLEAN}`);
  await assert.rejects(editor.execute(dismiss), /save it first/);

  await editor.save("a.py", `# Prices 🙂\n${UNUSED}`);
  await editor.shows("a.py", ["unused-import"]);
});

test("a suggested fix is not preferred", async (t) => {
  const editor = await Editor.start(new Sandbox(t, { "a.py": CLEAN }));
  const text = `${CLEAN}\n\ndef _forgotten():\n    return 1\n`;
  await editor.open("a.py", text);
  const [fix] = await editor.actions("a.py", range(4, 0, 4, 0));
  assert.equal(fix.isPreferred, false);
  assert.equal(applyEdits(text, fix.edit.changes[editor.uri("a.py")]).trim(), CLEAN.trim());
});

test("a dismissal clears the finding in every editor, wherever it is made", async (t) => {
  const sandbox = new Sandbox(t, { "a.py": CLEAN });
  sandbox.write("a.py", UNUSED);
  const editors = [
    await Editor.start(sandbox),
    await Editor.start(sandbox, { transport: "no-daemon" }),
  ];
  const allShow = (rules) => Promise.all(editors.map((editor) => editor.shows("a.py", rules)));
  await allShow(["unused-import"]);
  const { id } = await editors[0].execute(
    (await editors[0].actions("a.py", range(0, 0, 0, 0))).at(-1),
  );
  await allShow([]);
  sandbox.json(["dismiss", "--undo", id, "--no-daemon"]);
  await allShow(["unused-import"]);
});

test("a dismissal that another process undoes at once shows its finding again", async (t) => {
  const sandbox = new Sandbox(t, { "a.py": CLEAN });
  sandbox.write("a.py", UNUSED);
  const editor = await Editor.start(sandbox);
  await editor.shows("a.py", ["unused-import"]);
  const { id } = await editor.execute((await editor.actions("a.py", range(0, 0, 0, 0))).at(-1));
  await editor.shows("a.py", []);
  sandbox.json(["dismiss", "--undo", id, "--no-daemon"]);
  const [again] = await editor.shows("a.py", ["unused-import"]);
  assert.equal(again.data.id, id);
});

test("folders come and go: other repositories, subfolders, symlinks and plain folders", async (t) => {
  const sandbox = new Sandbox(t, { "src/a.py": CLEAN, "b.py": CLEAN });
  const second = sandbox.addRepository("second", { "c.py": CLEAN });
  const [plain, link] = [sandbox.outside("plain"), sandbox.outside("link")];
  fs.symlinkSync(sandbox.root, link);
  for (const file of ["src/a.py", "b.py", `${second}/c.py`, `${plain}/d.py`])
    sandbox.write(file, UNUSED);
  const editor = await Editor.start(sandbox, { folders: [plain, `${link}/src`] });
  await editor.shows(`${link}/src/a.py`, ["unused-import"]);
  await editor.shows(`${link}/b.py`, ["unused-import"]);
  await editor.open(`${link}/src/a.py`, CLEAN);
  await editor.shows(`${link}/src/a.py`, []);
  await editor.open(`${plain}/d.py`);
  assert.deepEqual(await editor.actions(`${plain}/d.py`, range(0, 0, 1, 0)), []);

  const move = (added, removed) => {
    const folders = (paths) => paths.map((path) => ({ uri: uriOf(path), name: "folder" }));
    return editor.notify("workspace/didChangeWorkspaceFolders", {
      event: { added: folders(added), removed: folders(removed) },
    });
  };
  await move([second], []);
  await editor.shows(`${second}/c.py`, ["unused-import"]);
  const symbols = await editor.request("workspace/symbol", { query: "total" });
  const files = [`${link}/b.py`, `${link}/src/a.py`, `${second}/c.py`];
  assert.deepEqual(symbols.map((it) => it.location.uri).sort(), files.map(uriOf));
  await move([], [`${link}/src`]);
  await editor.shows(`${link}/b.py`, []);
  assert.deepEqual(editor.all("window/showMessage"), []);
});

test("outside any repository the server still answers", async (t) => {
  const sandbox = new Sandbox(t);
  const editor = await Editor.start(sandbox, { folders: [sandbox.folder] });
  assert.deepEqual(await editor.request("workspace/symbol", { query: "" }), []);
  await assert.rejects(
    editor.request("afterpass/check"),
    (error) => error.data.kind === "repository",
  );
});

test("symbols include unsaved ones, and indexing shows as progress", async (t) => {
  const capabilities = { window: { workDoneProgress: true } };
  const editor = await Editor.start(new Sandbox(t, { "a.py": CLEAN }), { capabilities });
  const { token } = await editor.hears("$/progress", (it) => it.value.title === "Indexing");
  await editor.hears("$/progress", (it) => it.token === token && it.value.kind === "end");
  await editor.open("a.py", "class Cart:\n    def weigh(self):\n        return 1\n");
  assert.deepEqual(await editor.request("workspace/symbol", { query: "weigh" }), [
    {
      name: "weigh",
      kind: 6,
      containerName: "Cart",
      location: { uri: editor.uri("a.py"), range: range(1, 8, 1, 13) },
    },
  ]);
});

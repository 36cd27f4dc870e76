// An editor, as far as a language server can tell: vscode-jsonrpc, over stdio or the socket.

import assert from "node:assert/strict";
import { EventEmitter, once } from "node:events";
import net from "node:net";
import { pathToFileURL } from "node:url";
import rpc from "vscode-jsonrpc/node.js";

/** Only so that a test that would wait for ever says what it waits for. */
const PATIENCE_MS = 90_000;

export const TRANSPORTS = ["stdio", "no-daemon", "socket"];
export const CLEAN = "def total(prices):\n    return sum(prices)\n";
export const UNUSED = `import os\n${CLEAN}`;

export const uriOf = (file) => pathToFileURL(file).href;
export const range = (line, character, endLine, endCharacter) => ({
  start: { line, character },
  end: { line: endLine, character: endCharacter },
});

/** Bytes to and from a server: `{ input, output, child }`, where a socket has no `child`. */
export function connect(sandbox, transport) {
  if (transport === "socket") {
    sandbox.socket ??= sandbox.json(["daemon", "start"]).socket;
    const socket = net.connect(sandbox.socket);
    // A test sees a closed socket by its `close` event.
    socket.on("error", () => {});
    sandbox.atEnd(() => socket.destroy());
    return { input: socket, output: socket };
  }
  const flags = transport === "no-daemon" ? ["--no-daemon"] : [];
  // An editor's own folder may be anywhere.
  const child = sandbox.spawn(["lsp", "--stdio", ...flags], { cwd: sandbox.folder });
  return { input: child.stdin, output: child.stdout, child };
}

/** After half a message, the library's timer would keep the process alive for ever. */
export function readerOf(stream) {
  const reader = new rpc.StreamMessageReader(stream);
  reader.partialMessageTimeout = 0;
  return reader;
}

export const connectionTo = ({ input, output }) =>
  rpc.createMessageConnection(readerOf(output), new rpc.StreamMessageWriter(input));

export class Editor {
  /** Every notification, as `{ method, params }`. */
  heard = [];
  #events = new EventEmitter();
  #versions = new Map();

  constructor(sandbox, transport = "stdio") {
    Object.assign(this, { sandbox }, connect(sandbox, transport));
    this.rpc = connectionTo(this);
    const hear = (method, params) => {
      this.heard.push({ method, params });
      this.#events.emit("heard");
    };
    this.rpc.onNotification(hear);
    this.rpc.onUnhandledProgress((params) => hear("$/progress", params));
    this.rpc.onRequest("window/workDoneProgress/create", () => null);
    this.rpc.listen();
    sandbox.atEnd(() => this.rpc.dispose());
  }

  static async start(
    sandbox,
    { transport, folders = [sandbox.root], capabilities = {}, options } = {},
  ) {
    const editor = new Editor(sandbox, transport);
    const result = await editor.request("initialize", {
      processId: process.pid,
      rootUri: null,
      workspaceFolders: folders.map((folder) => ({ uri: uriOf(folder), name: "folder" })),
      capabilities,
      initializationOptions: { protocolVersion: 1, debounceMs: 0, ...options },
    });
    editor.capabilities = result.capabilities;
    await editor.notify("initialized", {});
    return editor;
  }

  request(...args) {
    return this.rpc.sendRequest(...args);
  }

  notify(...args) {
    return this.rpc.sendNotification(...args);
  }

  /** Returns once the server has taken all that was sent before. */
  sync() {
    return this.request("afterpass/explain", {});
  }

  uri(file) {
    return uriOf(this.sandbox.path(file));
  }

  open(file, text = this.sandbox.read(file)) {
    this.#versions.set(file, 1);
    const textDocument = { uri: this.uri(file), languageId: "python", version: 1, text };
    return this.notify("textDocument/didOpen", { textDocument });
  }

  change(file, ...contentChanges) {
    const version = this.#versions.get(file) + 1;
    this.#versions.set(file, version);
    return this.notify("textDocument/didChange", {
      textDocument: { uri: this.uri(file), version },
      contentChanges,
    });
  }

  save(file, text) {
    this.sandbox.write(file, text);
    return this.notify("textDocument/didSave", { textDocument: { uri: this.uri(file) } });
  }

  close(file) {
    return this.notify("textDocument/didClose", { textDocument: { uri: this.uri(file) } });
  }

  actions(file, range, only) {
    const context = { diagnostics: [], only };
    return this.request("textDocument/codeAction", {
      textDocument: { uri: this.uri(file) },
      range,
      context,
    });
  }

  execute({ command }) {
    return this.request("workspace/executeCommand", {
      command: command.command,
      arguments: command.arguments,
    });
  }

  all(method) {
    return this.heard.filter((it) => it.method === method).map((it) => it.params);
  }

  published(file) {
    return this.all("textDocument/publishDiagnostics").filter((it) => it.uri === this.uri(file));
  }

  /** Waits until `find` finds something, and returns that. */
  async until(find) {
    const signal = AbortSignal.timeout(PATIENCE_MS);
    while (!find()) {
      await once(this.#events, "heard", { signal }).catch(() =>
        assert.fail(`${find}\nin ${JSON.stringify(this.heard)}`),
      );
    }
    return find();
  }

  hears(method, test = () => true) {
    return this.until(() => this.all(method).find(test));
  }

  /** Waits until the file shows just these rules, for its latest version. */
  async shows(file, rules) {
    const isWanted = ({ version, diagnostics }) =>
      (version === undefined || version === this.#versions.get(file)) &&
      diagnostics
        .map((it) => it.code)
        .sort()
        .join() === rules.join();
    return (await this.until(() => this.published(file).slice(-1).find(isWanted))).diagnostics;
  }
}

/** As an editor that counts UTF-16 code units would. */
export function applyEdits(text, edits) {
  const lines = text.split(/(?<=\n)/);
  const offset = ({ line, character }) => lines.slice(0, line).join("").length + character;
  const lastFirst = [...edits].sort((a, b) => offset(b.range.start) - offset(a.range.start));
  const apply = (text, { range, newText }) =>
    text.slice(0, offset(range.start)) + newText + text.slice(offset(range.end));
  return lastFirst.reduce(apply, text);
}

/** For what no notification tells. */
export async function eventually(test) {
  const deadline = Date.now() + PATIENCE_MS;
  while (!(await test())) {
    assert.ok(Date.now() < deadline, `never true: ${test}`);
    await new Promise((resolve) => setTimeout(resolve, 20));
  }
}

/** Settings whose one test run writes its process id to `pid`, and lasts until `go` exists. */
export const GATED_RUN = `[[run]]
name = "gated"
command = ["sh", "-c", "echo $$ > $SANDBOX/pid; until [ -e $SANDBOX/go ]; do sleep 0.05; done"]
`;

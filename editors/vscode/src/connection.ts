// One `afterpass lsp` process, from its start to its end.

import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import * as os from "node:os";
import { createInterface } from "node:readline";
import { setTimeout } from "node:timers/promises";
import * as vscode from "vscode";
import * as lsp from "vscode-languageclient/node";
import { explain, serverError } from "./errors";
import { PROTOCOL_VERSION } from "./protocol";
import type { Act, Acted, Requests, SidebarChanged } from "./protocol";

const START_TIMEOUT_MS = 60_000;
const LAST_WORDS_TIMEOUT_MS = 1000;
const INSTALL = "cargo install --locked --path crates/afterpass";

/** Why there is no connection. Its message has the remedy. */
export class Fault extends Error {
  constructor(
    readonly kind: "missing" | "mismatch" | "failed",
    message: string,
  ) {
    super(message);
  }
}

/** The library would show several notifications of its own for one fault. */
class QuietClient extends lsp.LanguageClient {
  override error(message: string, data?: unknown): void {
    super.error(message, data, false);
  }
}

export class Connection {
  /** Settles when the process has ended, for whatever reason. */
  readonly ended: Promise<void>;
  readonly #process: ChildProcessWithoutNullStreams;
  readonly #client: QuietClient;
  readonly #complaints: string[] = [];

  constructor(
    private readonly program: string,
    log: vscode.LogOutputChannel,
    onSidebar: (changed: SidebarChanged) => void,
    onSkipped: () => void,
  ) {
    // Not in the workspace: a relative path, or a relative entry of PATH, would find its files.
    const child = (this.#process = spawn(program, ["lsp"], { cwd: os.homedir() }));
    this.ended = new Promise((resolve) => child.once("close", () => resolve()));
    child.on("error", (error) => log.error(error.message));
    child.stdin.on("error", (error) => log.debug(error.message));
    createInterface(child.stderr).on("line", (line) => {
      log.error(line);
      if (line.trim() && this.#complaints.length < 2) this.#complaints.push(line.trim());
    });
    const streams = (): Promise<lsp.StreamInfo> =>
      Promise.resolve({ reader: child.stdout, writer: child.stdin });
    this.#client = new QuietClient("afterpass", "Afterpass", streams, clientOptions(log));
    this.#client.onNotification("afterpass/sidebarChanged", onSidebar);
    this.#client.onNotification("afterpass/folderSkipped", onSkipped);
  }

  /** Rejects with a `Fault`. */
  async open(): Promise<void> {
    await once(this.#process, "spawn").catch((error: unknown) => {
      const isAbsent = (error as NodeJS.ErrnoException).code === "ENOENT";
      const cause = isAbsent ? "was not found" : `cannot be run (${explain(error)})`;
      const remedy = `Install it with \`${INSTALL}\` in its repository, or set its path.`;
      throw new Fault("missing", `the program ${this.program} ${cause}. ${remedy}`);
    });
    const silence = setTimeout(START_TIMEOUT_MS, "it does not answer", { ref: false });
    const failures = [silence, this.ended.then(() => "it ended at once")].map(async (cause) => {
      throw new Error(await cause);
    });
    await Promise.race([this.#client.start(), ...failures]).catch(async (error: unknown) => {
      throw await this.#faultOfStart(error);
    });
    const offered = this.#client.initializeResult?.capabilities.experimental as
      { afterpass?: { protocolVersion?: number; sidebar?: boolean } } | undefined;
    if (offered?.afterpass?.protocolVersion !== PROTOCOL_VERSION || !offered.afterpass.sidebar) {
      const cause = `the version of ${this.program} does not match this extension`;
      throw new Fault("mismatch", `${cause}. Install both from the same clone of the repository.`);
    }
  }

  request<Method extends keyof Requests>(
    method: Method,
    params: Requests[Method]["params"],
  ): Promise<Requests[Method]["result"]> {
    return this.#client.sendRequest(method, params);
  }

  async act(act: Act): Promise<Acted> {
    const params = { command: "afterpass.act", arguments: [act] };
    return (await this.#client.sendRequest(lsp.ExecuteCommandRequest.type, params)) as Acted;
  }

  /** As one step of the editor's undo, and only on the text that it was made for. */
  async applyEdit(edit: lsp.WorkspaceEdit): Promise<void> {
    const converted = await this.#client.protocol2CodeConverter.asWorkspaceEdit(edit);
    if (
      !this.#client.validateWorkspaceEdit(edit) ||
      !(await vscode.workspace.applyEdit(converted))
    ) {
      throw new Error("the text changed meanwhile, so the fix was not applied. Try again.");
    }
  }

  /** The daemon and its sessions go on. */
  async close(): Promise<void> {
    // It rejects if the client never ran, or if the server does not answer.
    await this.#client
      .dispose()
      .catch((error: unknown) => this.#client.debug(explain(error), undefined, false));
    this.#process.kill();
  }

  async #faultOfStart(error: unknown): Promise<Fault> {
    const said = serverError(error);
    if (said) return new Fault(said.kind === "refused" ? "mismatch" : "failed", explain(error));
    await Promise.race([this.ended, setTimeout(LAST_WORDS_TIMEOUT_MS)]);
    const cause = (this.#complaints.join(" ") || explain(error)).replace(/\.$/, "");
    const remedy = "Check the program's path and the log, then try again.";
    return new Fault("failed", `${this.program} did not start: ${cause}. ${remedy}`);
  }
}

function clientOptions(log: vscode.LogOutputChannel): lsp.LanguageClientOptions {
  return {
    documentSelector: [{ scheme: "file" }],
    initializationOptions: {
      protocolVersion: PROTOCOL_VERSION,
      sidebar: true,
      trusted: vscode.workspace.isTrusted,
    },
    outputChannel: log,
    revealOutputChannelOn: lsp.RevealOutputChannelOn.Never,
    // The supervisor reports faults and starts again.
    initializationFailedHandler: () => false,
    errorHandler: {
      error: () => ({ action: lsp.ErrorAction.Continue, handled: true }),
      closed: () => ({
        action: lsp.CloseAction.DoNotRestart,
        message: "The connection has closed.",
        handled: true,
      }),
    },
  };
}

// Keeps a connection open, and says once why when it cannot.

import { setTimeout } from "node:timers/promises";
import * as vscode from "vscode";
import { Connection, Fault } from "./connection";
import { explain } from "./errors";
import { program } from "./settings";
import { withoutLinks } from "./text";
import type { Worktrees } from "./worktrees";

const BACK_OFF_MS = [250, 1000, 2000, 5000, 10_000];
/** A connection that lasted this long has ended the outage before it. */
const STEADY_MS = 30_000;

/** The welcome views in package.json name these. */
export type State = "starting" | "ready" | "no-repository" | "reconnecting" | Fault["kind"];

export class Supervisor {
  readonly #changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.#changed.event;
  /** What holds while there is no sidebar. */
  #state: State = "starting";
  #connection: Connection | undefined;
  #stop = new AbortController();
  #running = Promise.resolve();

  constructor(
    private readonly worktrees: Worktrees,
    private readonly log: vscode.LogOutputChannel,
  ) {}

  get state(): State {
    return this.#connection && this.worktrees.all.length > 0 ? "ready" : this.#state;
  }

  get connection(): Connection {
    if (this.#connection) return this.#connection;
    throw new Error('there is no connection to the daemon. Run "Afterpass: Restart".');
  }

  restart(): void {
    const stopped = this.stop();
    const { signal } = (this.#stop = new AbortController());
    // Two clients at once would register the same commands.
    this.#running = stopped.then(() => this.#run(signal));
  }

  stop(): Promise<void> {
    this.#stop.abort();
    return this.#running;
  }

  async #run(signal: AbortSignal): Promise<void> {
    // Without a folder, the server would take whichever repository it was started in.
    if (!vscode.workspace.workspaceFolders?.some((it) => it.uri.scheme === "file")) {
      this.#enter("no-repository");
      return;
    }
    this.#enter("starting");
    const stopped = new Promise<void>((resolve) =>
      signal.addEventListener("abort", () => resolve()),
    );
    const isStopped = (): boolean => signal.aborted;
    for (let losses = 0; !isStopped(); losses++) {
      const began = Date.now();
      const fault = await this.#serve(stopped);
      if (isStopped()) return;
      if (fault && (losses === 0 || fault.kind !== "failed")) {
        this.#enter(fault.kind);
        void tell(fault);
        return;
      }
      if (!fault && Date.now() - began > STEADY_MS) losses = 0;
      if (losses === 0) void tellOfLoss();
      const pause = BACK_OFF_MS[losses];
      this.#enter(pause === undefined ? "failed" : "reconnecting");
      if (pause === undefined) return;
      await Promise.race([setTimeout(pause), stopped]);
    }
  }

  /** Lasts as long as one connection does. Gives the fault if it never opened. */
  async #serve(stopped: Promise<void>): Promise<Fault | undefined> {
    let connection: Connection | undefined;
    try {
      connection = new Connection(
        program(),
        this.log,
        (it) => this.worktrees.update(it),
        () => this.#enter("no-repository"),
      );
      if (!(await Promise.race([connection.open().then(() => true), stopped]))) return undefined;
      this.#connection = connection;
      this.#changed.fire();
      // Without a folder, the server has none to skip.
      if (!vscode.workspace.workspaceFolders?.length) this.#enter("no-repository");
      await Promise.race([connection.ended, stopped]);
      this.#state = "starting";
      return undefined;
    } catch (error) {
      this.log.error(explain(error));
      return error instanceof Fault ? error : new Fault("failed", explain(error));
    } finally {
      this.#connection = undefined;
      await connection?.close();
      this.worktrees.clear();
    }
  }

  #enter(state: State): void {
    this.#state = state;
    this.#changed.fire();
  }
}

const BUTTONS = {
  restart: { title: "Try Again", command: "afterpass.restart" },
  path: { title: "Set the Path", command: "afterpass.openSettings" },
  log: { title: "Show the Log", command: "afterpass.showLog" },
};

async function tell({ kind, message }: Fault): Promise<void> {
  const buttons = [BUTTONS.restart, kind === "failed" ? BUTTONS.log : BUTTONS.path];
  const text = withoutLinks(`Afterpass: ${message}`);
  const chosen = await vscode.window.showErrorMessage(text, ...buttons);
  if (chosen) await vscode.commands.executeCommand(chosen.command);
}

async function tellOfLoss(): Promise<void> {
  const text =
    "Afterpass: the daemon has ended, and a new one is starting. No session is lost. " +
    'If the sidebar does not come back, run "Afterpass: Restart".';
  const chosen = await vscode.window.showWarningMessage(text, BUTTONS.log);
  if (chosen) await vscode.commands.executeCommand(chosen.command);
}

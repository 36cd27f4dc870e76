// Sends what VS Code's other extensions say of the changed files.

import * as vscode from "vscode";
import { explain } from "./errors";
import type { Inspection, InspectionSeverity } from "./protocol";
import type { Supervisor } from "./supervisor";
import type { Worktree, Worktrees } from "./worktrees";

const DEBOUNCE_MS = 500;
const SEVERITIES: Record<vscode.DiagnosticSeverity, InspectionSeverity> = {
  [vscode.DiagnosticSeverity.Error]: "error",
  [vscode.DiagnosticSeverity.Warning]: "warning",
  [vscode.DiagnosticSeverity.Information]: "information",
  [vscode.DiagnosticSeverity.Hint]: "hint",
};

export class Inspections implements vscode.Disposable {
  /** By URI, the results that the daemon has, and the version of the text that they are for. */
  readonly #sent = new Map<string, string>();
  readonly #listeners: vscode.Disposable[];
  #timer: NodeJS.Timeout | undefined;
  #sending = Promise.resolve();

  constructor(
    private readonly worktrees: Worktrees,
    private readonly supervisor: Supervisor,
    private readonly log: vscode.LogOutputChannel,
  ) {
    this.#listeners = [
      vscode.languages.onDidChangeDiagnostics(() => this.#schedule()),
      worktrees.onDidChange(() => this.#schedule()),
      // A new daemon knows nothing.
      supervisor.onDidChange(() => this.#sent.clear()),
    ];
  }

  /** Sends them now, changed or not: a file that is not open may have changed on disk. */
  flush(worktree: Worktree): Promise<void> {
    return this.#enqueue(worktree, true);
  }

  dispose(): void {
    clearTimeout(this.#timer);
    vscode.Disposable.from(...this.#listeners).dispose();
  }

  #schedule(): void {
    this.#timer ??= setTimeout(() => {
      this.#timer = undefined;
      for (const worktree of this.worktrees.all) void this.#enqueue(worktree, false);
    }, DEBOUNCE_MS);
  }

  /** One at a time, so that older results cannot overtake newer ones. */
  #enqueue(worktree: Worktree, isForced: boolean): Promise<void> {
    return (this.#sending = this.#sending.then(async () => {
      for (const uri of worktree.sidebar.changed) {
        await this.#send(worktree, vscode.Uri.parse(uri), isForced).catch((error: unknown) =>
          this.log.warn(`The inspection results of ${uri} were not sent: ${explain(error)}`),
        );
      }
    }));
  }

  async #send({ root }: Worktree, uri: vscode.Uri, isForced: boolean): Promise<void> {
    const key = uri.toString();
    const found = vscode.languages.getDiagnostics(uri).filter((it) => it.source !== "afterpass");
    const document = vscode.workspace.textDocuments.find((it) => it.uri.toString() === key);
    if (found.length === 0 && !document && !this.#sent.has(key)) return;
    const stamp = found.length === 0 ? "" : JSON.stringify([document?.version, found]);
    if (!isForced && this.#sent.get(key) === stamp) return;
    // Opening the file as a document would wake other extensions.
    const read = async (): Promise<string> =>
      document?.getText() ?? new TextDecoder().decode(await vscode.workspace.fs.readFile(uri));
    const content = found.length === 0 ? "" : await read();
    const lines = content.split("\n");
    await this.supervisor.connection.request("afterpass/submitDiagnostics", {
      caller: { cwd: root.fsPath },
      file: uri.fsPath,
      content,
      // A tool may not have caught up with a deletion yet.
      diagnostics: found
        .filter((it) => it.range.start.line < lines.length)
        .map((it) => inspection(it, lines)),
    });
    this.#sent.set(key, stamp);
  }
}

function inspection(diagnostic: vscode.Diagnostic, lines: string[]): Inspection {
  const { range, message, severity, source, code } = diagnostic;
  // VS Code counts UTF-16 units, and Afterpass characters.
  const column = ({ line, character }: vscode.Position): number =>
    Array.from(lines[line]?.slice(0, character) ?? "").length + 1;
  // Some extensions leave `null` here, whatever the type says.
  const name = code && typeof code === "object" ? code.value : code;
  return {
    line: range.start.line + 1,
    column: column(range.start),
    endLine: Math.min(range.end.line + 1, lines.length),
    endColumn: column(range.end),
    message,
    severity: SEVERITIES[severity],
    source,
    code: name?.toString(),
  };
}

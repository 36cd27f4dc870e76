// Afterpass for VS Code. It draws what `afterpass lsp` sends, and holds no analysis or policy.

import * as vscode from "vscode";
import { registerCommands } from "./commands";
import { publishContext } from "./context";
import { markUncoveredLines } from "./gutter";
import { Inspections } from "./inspections";
import { showNotices } from "./notices";
import { Patches } from "./patches";
import { Performer } from "./performer";
import type { SectionKind } from "./protocol";
import { showStatus } from "./status";
import { Supervisor } from "./supervisor";
import { SectionTree } from "./tree";
import { Worktrees } from "./worktrees";

const SECTIONS: SectionKind[] = ["session", "findings", "scope", "attempts", "evidence"];

let running: Supervisor | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const { commands, window, workspace } = vscode;
  const log = window.createOutputChannel("Afterpass", { log: true });
  const worktrees = new Worktrees();
  const supervisor = (running = new Supervisor(worktrees, log));
  const inspections = new Inspections(worktrees, supervisor, log);
  const patches = new Patches();
  const performer = new Performer(worktrees, supervisor, inspections, patches);
  context.subscriptions.push(
    log,
    worktrees,
    inspections,
    patches,
    ...SECTIONS.map((kind) => new SectionTree(kind, worktrees)),
    publishContext(worktrees, supervisor),
    showStatus(worktrees, supervisor),
    showNotices(worktrees, performer),
    markUncoveredLines(worktrees, context.extensionUri),
    registerCommands(worktrees, performer),
    commands.registerCommand("afterpass.restart", () => supervisor.restart()),
    commands.registerCommand("afterpass.showLog", () => log.show()),
    commands.registerCommand("afterpass.showSidebar", () =>
      commands.executeCommand("afterpass.session.focus"),
    ),
    commands.registerCommand("afterpass.openSettings", () =>
      commands.executeCommand("workbench.action.openSettings", `@ext:${context.extension.id}`),
    ),
    workspace.onDidGrantWorkspaceTrust(() => supervisor.restart()),
    workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration("afterpass.path")) supervisor.restart();
    }),
    workspace.onDidChangeWorkspaceFolders(() => {
      if (supervisor.state === "no-repository") supervisor.restart();
    }),
  );
  supervisor.restart();
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}

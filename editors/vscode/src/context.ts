// The context keys that the `when` clauses of package.json read.

import * as vscode from "vscode";
import { KINDS } from "./commands";
import type { Supervisor } from "./supervisor";
import type { Worktrees } from "./worktrees";

export function publishContext(worktrees: Worktrees, supervisor: Supervisor): vscode.Disposable {
  const published = new Map<string, string | boolean>();
  const publish = (key: string, value: string | boolean): void => {
    if (published.get(key) === value) return;
    published.set(key, value);
    void vscode.commands.executeCommand("setContext", `afterpass.${key}`, value);
  };
  const update = (): void => {
    const offered = worktrees.all.flatMap((it) => it.sidebar.actions).map((it) => it.kind);
    publish("state", supervisor.state);
    for (const kind of KINDS) publish(`offers.${kind}`, offered.includes(kind));
  };
  return vscode.Disposable.from(worktrees.onDidChange(update), supervisor.onDidChange(update));
}

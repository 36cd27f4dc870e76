// Shows each of the server's notices once, with its actions as buttons.

import * as vscode from "vscode";
import type { Performer } from "./performer";
import type { Notice } from "./protocol";
import { withoutLinks } from "./text";
import type { Worktree, Worktrees } from "./worktrees";

export function showNotices(worktrees: Worktrees, performer: Performer): vscode.Disposable {
  const seen = new Set<string>();
  const show = async (worktree: Worktree, { text, isWarning, actions }: Notice): Promise<void> => {
    const message = withoutLinks(`${worktrees.source(worktree)}: ${text}`);
    const chosen = await (isWarning
      ? vscode.window.showWarningMessage(message, ...actions)
      : vscode.window.showInformationMessage(message, ...actions));
    if (!chosen) return;
    // A notification cannot be withdrawn, and by now the same action may need a confirmation.
    const offered = worktrees.get(worktree.key)?.sidebar.actions;
    await performer.perform(worktree, offered?.find((it) => it.token === chosen.token) ?? chosen);
  };
  return worktrees.onDidChange(() => {
    // The ids start again with each connection.
    if (worktrees.all.length === 0) seen.clear();
    for (const worktree of worktrees.all) {
      const { notice } = worktree.sidebar;
      if (!notice || seen.has(`${worktree.key} ${notice.id}`)) continue;
      seen.add(`${worktree.key} ${notice.id}`);
      void show(worktree, notice);
    }
  });
}

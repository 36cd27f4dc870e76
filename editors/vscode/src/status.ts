// The status bar: the budget of the session that matters most, or why there is none to show.

import * as vscode from "vscode";
import type { Tone } from "./protocol";
import type { State, Supervisor } from "./supervisor";
import { withoutIcons } from "./text";
import type { Worktree, Worktrees } from "./worktrees";

const WARNING = new vscode.ThemeColor("statusBarItem.warningBackground");
const ERROR = new vscode.ThemeColor("statusBarItem.errorBackground");

interface Look {
  icon: string;
  background?: vscode.ThemeColor;
}

interface Shown extends Look {
  source?: string;
  text: string;
  tooltip?: string;
}

const IDLE = { icon: "checklist", urgency: 0 };
const TONES: Partial<Record<Tone, Look & { urgency: number }>> = {
  "needs-you": { icon: "bell-dot", urgency: 1 },
  running: { icon: "loading~spin", urgency: 2 },
  "near-limit": { icon: "warning", urgency: 3, background: WARNING },
};

const STATES: Partial<Record<State, Shown>> = {
  starting: { icon: "loading~spin", text: "starting" },
  reconnecting: { icon: "loading~spin", text: "reconnecting", background: WARNING },
  missing: { icon: "error", text: "not installed", background: ERROR },
  mismatch: { icon: "error", text: "version mismatch", background: ERROR },
  failed: { icon: "error", text: "not running", background: ERROR },
};

export function showStatus(worktrees: Worktrees, supervisor: Supervisor): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("budget", vscode.StatusBarAlignment.Left);
  item.name = "Afterpass";
  item.command = "afterpass.showSidebar";
  const update = (): void => {
    const shown = STATES[supervisor.state] ?? mostUrgent(worktrees);
    if (!shown) {
      item.hide();
      return;
    }
    const label = `${shown.source ?? "Afterpass"}: ${shown.text}`;
    item.text = `$(${shown.icon}) ${withoutIcons(label)}`;
    item.accessibilityInformation = { label, role: "button" };
    item.tooltip = shown.tooltip ?? "Show the Afterpass sidebar";
    item.backgroundColor = shown.background;
    item.show();
  };
  const events = [worktrees.onDidChange, supervisor.onDidChange, vscode.window.onDidChangeActiveTextEditor];
  return vscode.Disposable.from(item, ...events.map((on) => on(update)));
}

/** Of equals, that of the active editor. */
function mostUrgent(worktrees: Worktrees): Shown | undefined {
  const { all, active } = worktrees;
  const look = (it: Worktree): Look & { urgency: number } => TONES[it.sidebar.status.tone] ?? IDLE;
  const [first] = (active ? [active, ...all] : all).toSorted((a, b) => look(b).urgency - look(a).urgency);
  if (!first) return undefined;
  const { text, tooltip } = first.sidebar.status;
  return { ...look(first), source: worktrees.source(first), text, tooltip };
}

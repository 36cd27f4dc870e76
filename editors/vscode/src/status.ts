// The status bar: the budget of the session that matters most, or why there is none to show.

import * as vscode from "vscode";
import type { Tone } from "./protocol";
import type { State, Supervisor } from "./supervisor";
import { withoutIcons } from "./text";
import type { Worktree, Worktrees } from "./worktrees";

const SEPARATOR = " · ";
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
  // VS Code cuts an item off at 40% of the window, so the text is spread over two neighbours.
  const head = createItem("status", "Afterpass", -0.1);
  const tail = createItem("budget", "Afterpass Budget", -0.2);
  const update = (): void => {
    const shown = STATES[supervisor.state] ?? mostUrgent(worktrees);
    const [first = "", ...rest] = shown?.text.split(SEPARATOR) ?? [];
    draw(head, shown, `${shown?.source ?? "Afterpass"}: ${first}`, shown?.icon);
    draw(tail, rest.length > 0 ? shown : undefined, rest.join(SEPARATOR));
  };
  const events = [
    worktrees.onDidChange,
    supervisor.onDidChange,
    vscode.window.onDidChangeActiveTextEditor,
  ];
  return vscode.Disposable.from(head, tail, ...events.map((on) => on(update)));
}

function createItem(id: string, name: string, priority: number): vscode.StatusBarItem {
  const item = vscode.window.createStatusBarItem(id, vscode.StatusBarAlignment.Left, priority);
  item.name = name;
  item.command = "afterpass.showSidebar";
  return item;
}

function draw(
  item: vscode.StatusBarItem,
  shown: Shown | undefined,
  label: string,
  icon?: string,
): void {
  if (!shown) {
    item.hide();
    return;
  }
  item.text = (icon ? `$(${icon}) ` : "") + withoutIcons(label);
  item.accessibilityInformation = { label, role: "button" };
  item.tooltip = shown.tooltip ?? "Show the Afterpass sidebar";
  item.backgroundColor = shown.background;
  item.show();
}

/** Of equals, that of the active editor. */
function mostUrgent(worktrees: Worktrees): Shown | undefined {
  const { all, active } = worktrees;
  const look = (it: Worktree): Look & { urgency: number } => TONES[it.sidebar.status.tone] ?? IDLE;
  const [first] = (active ? [active, ...all] : all).toSorted(
    (a, b) => look(b).urgency - look(a).urgency,
  );
  if (!first) return undefined;
  const { text, tooltip } = first.sidebar.status;
  return { ...look(first), source: worktrees.source(first), text, tooltip };
}

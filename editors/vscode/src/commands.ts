// The commands of the palette and the menus. Each finds an action that the server offers.

import * as vscode from "vscode";
import { showError } from "./errors";
import type { Performer } from "./performer";
import { choose, type } from "./prompts";
import type { Action, ActionKind } from "./protocol";
import { withoutIcons } from "./text";
import { Row } from "./tree";
import type { Worktree, Worktrees } from "./worktrees";

/** Each has the command `afterpass.action.KIND`. A row's "Actions…" reaches any other. */
export const KINDS: ActionKind[] = [
  "start",
  "cancel",
  "resume",
  "answer",
  "diff",
  "approve",
  "reject",
  "undo",
  "allow",
  "deny",
  "fix",
  "confirm",
  "dismiss",
  "add-to-scope",
  "remove-from-scope",
];

const ON_SELECTION = "refactor.rewrite.afterpass";

class Commands {
  constructor(
    private readonly worktrees: Worktrees,
    private readonly performer: Performer,
  ) {}

  /** A click on a row names its worktree. A code action is for the active editor. */
  async perform(action: Action, key?: string): Promise<void> {
    const worktree = key === undefined ? this.worktrees.active : this.worktrees.get(key);
    if (!worktree) throw new Error("that repository is not connected. See the Afterpass sidebar.");
    await this.performer.perform(worktree, action);
  }

  async ofKind(kind: ActionKind, row: unknown): Promise<void> {
    if (row instanceof Row) {
      const action = row.item.actions.find((it) => it.kind === kind);
      if (action) await this.performer.perform(row.worktree, action);
      return;
    }
    const offer = await this.#offer(kind);
    if (offer) await this.performer.perform(offer.worktree, offer.action);
  }

  async ofRow({ worktree, item }: Row): Promise<void> {
    const items = item.actions.map((action) => ({ label: withoutIcons(action.title), action }));
    const chosen = await vscode.window.showQuickPick(items, { placeHolder: item.label });
    if (chosen) await this.performer.perform(worktree, chosen.action);
  }

  async startWithTask(): Promise<void> {
    const offer = await this.#offer("start");
    const task = offer && (await type("What was the change meant to do?"));
    if (!offer || task === undefined) return;
    await this.performer.perform(offer.worktree, offer.action, { task: task.trim() || undefined });
  }

  async onSelection(kind: ActionKind): Promise<void> {
    const editor = vscode.window.activeTextEditor;
    if (!editor || editor.selection.isEmpty)
      throw new Error("nothing is selected. Select some lines.");
    const offered = await vscode.commands.executeCommand<vscode.CodeAction[]>(
      "vscode.executeCodeActionProvider",
      editor.document.uri,
      editor.selection,
      ON_SELECTION,
    );
    const action = offered
      .filter((it) => it.command?.command === "afterpass.perform")
      .map((it) => it.command?.arguments?.[0] as Action)
      .find((it) => it.kind === kind);
    if (!action) throw new Error("that is not offered for this file. See the Afterpass sidebar.");
    await this.perform(action, this.worktrees.holding(editor.document.uri)?.key);
  }

  async addToScope(uris: vscode.Uri[]): Promise<void> {
    const outside = uris.find((uri) => !this.worktrees.holding(uri));
    if (outside) throw new Error(`${outside.fsPath} is in no open repository. Choose what is.`);
    for (const worktree of this.worktrees.all) {
      const paths = uris
        .filter((uri) => this.worktrees.holding(uri)?.key === worktree.key)
        .map(String);
      if (paths.length === 0) continue;
      const action = worktree.sidebar.actions.find((it) => it.kind === "add-to-scope");
      if (!action)
        throw new Error("the edit scope cannot be changed now. See the Afterpass sidebar.");
      if (await this.performer.perform(worktree, action, { answer: { paths } })) {
        vscode.window.setStatusBarMessage("$(check) Added to the edit scope", 4000);
      }
    }
  }

  async #offer(kind: ActionKind): Promise<{ worktree: Worktree; action: Action } | undefined> {
    const offers = this.worktrees.all.flatMap((worktree) =>
      worktree.sidebar.actions
        .filter((it) => it.kind === kind)
        .map((action) => ({ worktree, action })),
    );
    if (offers.length === 0) throw new Error("that is not offered now. See the Afterpass sidebar.");
    return choose(offers, "In which repository?", ({ worktree: { sidebar } }) => ({
      label: sidebar.name,
      description: sidebar.status.text,
    }));
  }
}

export function registerCommands(worktrees: Worktrees, performer: Performer): vscode.Disposable {
  const commands = new Commands(worktrees, performer);
  const register = (name: string, run: (...given: never[]) => Promise<void>): vscode.Disposable =>
    vscode.commands.registerCommand(`afterpass.${name}`, (...given: never[]) =>
      run(...given).catch(showError),
    );
  return vscode.Disposable.from(
    ...KINDS.map((kind) =>
      register(`action.${kind}`, (row: unknown) => commands.ofKind(kind, row)),
    ),
    register("perform", (action: Action, key?: string) => commands.perform(action, key)),
    register("row.actions", (row: Row) => commands.ofRow(row)),
    register("startWithTask", () => commands.startWithTask()),
    register("selection.start", () => commands.onSelection("start")),
    register("selection.addToScope", () => commands.onSelection("add-to-scope")),
    register("explorer.addToScope", (clicked: vscode.Uri, selected?: vscode.Uri[]) =>
      commands.addToScope(selected?.length ? selected : [clicked]),
    ),
  );
}

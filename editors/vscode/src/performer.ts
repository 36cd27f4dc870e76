// The one way in which every action is taken.

import * as vscode from "vscode";
import { showError } from "./errors";
import type { Inspections } from "./inspections";
import type { Patches } from "./patches";
import { type Answer, ask, confirm } from "./prompts";
import type { Action } from "./protocol";
import { sessionSettings } from "./settings";
import type { Supervisor } from "./supervisor";
import type { Worktree, Worktrees } from "./worktrees";

/** What the person has said already. */
interface Given {
  answer?: Answer;
  task?: string;
}

const isUnsaved = (document: vscode.TextDocument): boolean => document.isDirty;

export class Performer {
  /** Tokens, so that a double click acts once. */
  readonly #underWay = new Set<string>();

  constructor(
    private readonly worktrees: Worktrees,
    private readonly supervisor: Supervisor,
    private readonly inspections: Inspections,
    private readonly patches: Patches,
  ) {}

  /** Shows any error itself. Resolves to whether the action was taken. */
  async perform(worktree: Worktree, action: Action, given: Given = {}): Promise<boolean> {
    if (this.#underWay.has(action.token)) return false;
    this.#underWay.add(action.token);
    try {
      return await this.#take(worktree, action, given);
    } catch (error) {
      showError(error);
      return false;
    } finally {
      this.#underWay.delete(action.token);
    }
  }

  async #take(worktree: Worktree, action: Action, given: Given): Promise<boolean> {
    const { key, root } = worktree;
    const answer = given.answer ?? (action.input ? await ask(action.input, root) : {});
    if (!answer || !(await confirm(action))) return false;
    if (action.saves) await this.#save(key);
    const { connection } = this.supervisor;
    const settings = { ...sessionSettings(root), task: given.task };
    const { diff, edit } = await vscode.window.withProgress(
      { location: { viewId: "afterpass.session" } },
      () => connection.act({ token: action.token, ...answer, settings }),
    );
    await this.patches.show(worktree, diff);
    if (edit) await connection.applyEdit(edit);
    // VS Code itself reloads a saved file that changes on disk, and keeps that in its undo stack.
    return true;
  }

  async #save(key: string): Promise<void> {
    for (const document of vscode.workspace.textDocuments) {
      if (!isUnsaved(document) || this.worktrees.holding(document.uri)?.key !== key) continue;
      await document.save();
      // Auto save may have been first, and `save` then says that it saved nothing.
      if (isUnsaved(document)) {
        const name = vscode.workspace.asRelativePath(document.uri);
        throw new Error(`${name} could not be saved. Save or revert it, then try again.`);
      }
    }
    const latest = this.worktrees.get(key);
    if (latest) await this.inspections.flush(latest);
  }
}

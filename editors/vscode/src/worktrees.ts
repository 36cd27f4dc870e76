import { realpathSync } from "node:fs";
import { basename, dirname, join, sep } from "node:path";
import * as vscode from "vscode";
import type { Sidebar, SidebarChanged } from "./protocol";

export interface Worktree {
  /** Its root as the server spells it. */
  key: string;
  root: vscode.Uri;
  sidebar: Sidebar;
}

/** The latest sidebar of each worktree, which is all the state that the extension has. */
export class Worktrees implements vscode.Disposable {
  readonly #byKey = new Map<string, Worktree>();
  readonly #changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.#changed.event;

  get all(): Worktree[] {
    return [...this.#byKey.values()].sort((a, b) => a.key.localeCompare(b.key));
  }

  /** That of the file in the active editor. */
  get active(): Worktree | undefined {
    const uri = vscode.window.activeTextEditor?.document.uri;
    return uri && this.holding(uri);
  }

  get(key: string): Worktree | undefined {
    return this.#byKey.get(key);
  }

  /** The innermost one, since a worktree may lie in another. */
  holding(uri: vscode.Uri): Worktree | undefined {
    if (uri.scheme !== "file") return undefined;
    const path = realPath(uri.fsPath) + sep;
    const holders = this.all
      .map((worktree) => ({ worktree, root: realPath(worktree.root.fsPath) + sep }))
      .filter(({ root }) => path.startsWith(root));
    return holders.sort((a, b) => b.root.length - a.root.length)[0]?.worktree;
  }

  /** What a message about it starts with. */
  source({ sidebar }: Worktree): string {
    return this.#byKey.size > 1 ? `Afterpass (${sidebar.name})` : "Afterpass";
  }

  update({ worktree: key, sidebar }: SidebarChanged): void {
    if (sidebar) this.#byKey.set(key, { key, root: vscode.Uri.parse(key), sidebar });
    else this.#byKey.delete(key);
    this.#changed.fire();
  }

  clear(): void {
    this.#byKey.clear();
    this.#changed.fire();
  }

  dispose(): void {
    this.#changed.dispose();
  }
}

/** A folder may be opened through a symlink, and an unsaved file may be gone from the disk. */
function realPath(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return dirname(path) === path ? path : join(realPath(dirname(path)), basename(path));
  }
}

// One section of the sidebar, as a native tree view.

import * as vscode from "vscode";
import { iconOf } from "./icons";
import type { Item, SectionKind } from "./protocol";
import type { Worktree, Worktrees } from "./worktrees";

export class Row {
  constructor(
    readonly worktree: Worktree,
    readonly item: Item,
  ) {}
}

export class SectionTree implements vscode.TreeDataProvider<Row>, vscode.Disposable {
  readonly #changed = new vscode.EventEmitter<undefined>();
  readonly onDidChangeTreeData = this.#changed.event;
  readonly #view: vscode.TreeView<Row>;
  readonly #listener: vscode.Disposable;
  #drawn = "";

  constructor(
    private readonly kind: SectionKind,
    private readonly worktrees: Worktrees,
  ) {
    this.#view = vscode.window.createTreeView(`afterpass.${kind}`, { treeDataProvider: this });
    this.#listener = worktrees.onDidChange(() => this.#update());
  }

  getChildren(parent?: Row): Row[] {
    if (parent) return parent.item.children.map((item) => new Row(parent.worktree, item));
    const { all } = this.worktrees;
    return all.flatMap((worktree) => {
      const items = worktree.sidebar.sections.find((it) => it.kind === this.kind)?.items ?? [];
      const shown = all.length > 1 ? [heading(worktree, items)] : items;
      return shown.map((item) => new Row(worktree, item));
    });
  }

  getTreeItem(row: Row): vscode.TreeItem {
    const { worktree, item } = row;
    const { None, Collapsed, Expanded } = vscode.TreeItemCollapsibleState;
    const fold = item.expanded ? Expanded : Collapsed;
    const drawn = new vscode.TreeItem(item.label, item.children.length === 0 ? None : fold);
    return Object.assign(drawn, {
      // VS Code keeps folds and the selection by it, and would fold a leaf that gains children.
      id: `${worktree.key} ${item.children.length === 0 ? "leaf" : "branch"} ${item.id}`,
      description: item.description ?? undefined,
      tooltip: item.tooltip ?? undefined,
      iconPath: iconOf(item),
      // The menus in package.json match `<kind>`. A button needs none.
      contextValue: item.icon === "button" ? "" : item.actions.map((it) => `<${it.kind}>`).join(""),
      command: onClick(row),
    });
  }

  dispose(): void {
    vscode.Disposable.from(this.#listener, this.#view, this.#changed).dispose();
  }

  #update(): void {
    if (this.kind === "session") {
      const value = this.worktrees.all.filter(
        (it) => it.sidebar.status.tone === "needs-you",
      ).length;
      this.#view.badge = { value, tooltip: "Afterpass needs you" };
    }
    // A running session's clock changes the sidebar every second, and a redraw closes hovers.
    const drawn = JSON.stringify(this.getChildren().map((it) => [it.worktree.key, it.item]));
    if (drawn !== this.#drawn) this.#changed.fire(undefined);
    this.#drawn = drawn;
  }
}

function heading({ root, sidebar }: Worktree, children: Item[]): Item {
  const blank = { description: null, icon: "folder" as const, place: null, actions: [] };
  return { ...blank, id: "", label: sidebar.name, tooltip: root.fsPath, children, expanded: true };
}

function onClick(row: Row): vscode.Command | undefined {
  const { place, icon, actions } = row.item;
  if (place) {
    const selection = new vscode.Range(place.line - 1, 0, place.line - 1, 0);
    const target = [vscode.Uri.parse(place.uri), { selection }];
    return { title: "Open", command: "vscode.open", arguments: target };
  }
  const [first] = actions;
  if (!first || (icon !== "button" && first.kind !== "diff")) return undefined;
  return { title: first.title, command: "afterpass.perform", arguments: [first, row.worktree.key] };
}

// Marks the changed lines that no test ran.

import * as vscode from "vscode";
import { showsUncoveredLines } from "./settings";
import type { Worktrees } from "./worktrees";

export function markUncoveredLines(worktrees: Worktrees, extension: vscode.Uri): vscode.Disposable {
  // A gutter takes only images, so there is one for each kind of theme.
  const image = (theme: string): vscode.ThemableDecorationRenderOptions => ({
    gutterIconPath: vscode.Uri.joinPath(extension, "media", `uncovered-${theme}.svg`),
    gutterIconSize: "contain",
  });
  const decoration = vscode.window.createTextEditorDecorationType({
    light: image("light"),
    dark: image("dark"),
    isWholeLine: true,
    backgroundColor: new vscode.ThemeColor("afterpass.uncoveredBackground"),
    overviewRulerColor: new vscode.ThemeColor("afterpass.uncoveredRuler"),
    overviewRulerLane: vscode.OverviewRulerLane.Left,
  });
  const update = (): void => {
    const files = showsUncoveredLines() ? worktrees.all.flatMap((it) => it.sidebar.uncovered) : [];
    const byUri = new Map(files.map((it) => [vscode.Uri.parse(it.uri).toString(), it.lines]));
    for (const editor of vscode.window.visibleTextEditors) {
      const { document } = editor;
      const lines = byUri.get(document.uri.toString()) ?? [];
      const marks = lines
        .filter((line) => line <= document.lineCount)
        .map((line) => ({
          range: document.lineAt(line - 1).range,
          hoverMessage: "Afterpass: no test ran this changed line.",
        }));
      editor.setDecorations(decoration, marks);
    }
  };
  const events = [
    worktrees.onDidChange,
    vscode.window.onDidChangeVisibleTextEditors,
    vscode.workspace.onDidChangeConfiguration,
  ];
  return vscode.Disposable.from(decoration, ...events.map((on) => on(update)));
}

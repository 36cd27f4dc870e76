// Shows a patch in VS Code's own diff editor, read-only.

import { createHash } from "node:crypto";
import * as vscode from "vscode";
import type { FileVersions } from "./protocol";
import { withoutLinks } from "./text";
import type { Worktree } from "./worktrees";

const SCHEME = "afterpass-patch";

export class Patches implements vscode.TextDocumentContentProvider, vscode.Disposable {
  /** By digest, so that an open diff never changes under its reader. */
  readonly #texts = new Map<string, string>();
  readonly #registration = vscode.workspace.registerTextDocumentContentProvider(SCHEME, this);

  async show({ root, sidebar }: Worktree, files: FileVersions[]): Promise<void> {
    const texts = files.filter((it) => it.before !== null || it.after !== null);
    const others = files.filter((it) => !texts.includes(it)).map((it) => it.file);
    const pairs = texts.map(({ file, before, after }) => {
      const path = `/${sidebar.name}/${file}`;
      return { file, left: this.#uri(path, before), right: this.#uri(path, after) };
    });
    const [first] = pairs;
    if (pairs.length > 1) {
      const resources = pairs.map(({ file, left, right }) => [
        vscode.Uri.joinPath(root, file),
        left,
        right,
      ]);
      await vscode.commands.executeCommand("vscode.changes", "Afterpass patch", resources);
    } else if (first) {
      const title = `${first.file} (Afterpass patch)`;
      await vscode.commands.executeCommand("vscode.diff", first.left, first.right, title);
    }
    if (others.length > 0) {
      const text = `Afterpass: the patch also changes what is not text: ${others.join(", ")}.`;
      void vscode.window.showWarningMessage(withoutLinks(text));
    }
  }

  provideTextDocumentContent(uri: vscode.Uri): string {
    const text = this.#texts.get(uri.query);
    if (text === undefined) throw new Error('Run "Afterpass: Show the Patch" to see it again.');
    return text;
  }

  dispose(): void {
    this.#registration.dispose();
  }

  #uri(path: string, text: string | null): vscode.Uri {
    const digest = createHash("sha256")
      .update(text ?? "")
      .digest("hex");
    this.#texts.set(digest, text ?? "");
    return vscode.Uri.from({ scheme: SCHEME, path, query: digest });
  }
}

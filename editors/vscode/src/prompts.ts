// What an action asks before it is taken. `undefined` means that the person backed out.

import * as path from "node:path";
import * as vscode from "vscode";
import type { Act, Action, Input } from "./protocol";
import { withoutIcons, withoutLinks } from "./text";

export type Answer = Pick<Act, "text" | "paths">;

export async function ask(input: Input, root: vscode.Uri): Promise<Answer | undefined> {
  if (input.kind === "paths") {
    const chosen = await browse(input.prompt, root, root);
    return chosen && { paths: [chosen.toString()] };
  }
  const text = await (input.options.length > 0 ? chooseOrType(input) : type(input.prompt));
  return text === undefined ? undefined : { text };
}

export function type(prompt: string): Thenable<string | undefined> {
  return vscode.window.showInputBox({ prompt: withoutLinks(prompt), ignoreFocusOut: true });
}

export async function confirm({ confirmation, title }: Action): Promise<boolean> {
  if (!confirmation) return true;
  const [question = "", ...rest] = confirmation.split("\n");
  const options = { modal: true, detail: rest.join("\n").trim() };
  return (await vscode.window.showWarningMessage(question, options, title)) === title;
}

/** Asks only if there is a choice. */
export async function choose<Choice>(
  choices: Choice[],
  placeHolder: string,
  describe: (choice: Choice) => { label: string; description?: string },
): Promise<Choice | undefined> {
  if (choices.length < 2) return choices[0];
  const items = choices.map((choice) => {
    const { label, description = "" } = describe(choice);
    return { label: withoutIcons(label), description: withoutIcons(description), choice };
  });
  return (await vscode.window.showQuickPick(items, { placeHolder }))?.choice;
}

function chooseOrType({ prompt, options }: Input): Promise<string | undefined> {
  const pick = vscode.window.createQuickPick<vscode.QuickPickItem & { text: string }>();
  const offered = options.map((text) => ({ label: withoutIcons(text), text }));
  pick.title = prompt;
  pick.placeholder = "Choose an answer, or type your own";
  pick.ignoreFocusOut = true;
  pick.items = offered;
  pick.onDidChangeValue((value) => {
    const text = value.trim();
    const own = {
      label: withoutIcons(text),
      description: "your own words",
      alwaysShow: true,
      text,
    };
    pick.items = text && !options.includes(text) ? [own, ...offered] : offered;
  });
  return new Promise((resolve) => {
    pick.onDidAccept(() => {
      // Enter can come before the list has caught up with the typing.
      resolve(pick.selectedItems[0]?.text ?? (pick.value.trim() || undefined));
      pick.hide();
    });
    pick.onDidHide(() => {
      resolve(undefined);
      pick.dispose();
    });
    pick.show();
  });
}

/** The system's dialog cannot offer files and folders together on Linux. */
async function browse(
  title: string,
  root: vscode.Uri,
  folder: vscode.Uri,
): Promise<vscode.Uri | undefined> {
  const here = path.posix.relative(root.path, folder.path);
  const entry = (label: string, icon: string, name: string, opens: boolean): Entry => ({
    label: withoutIcons(label),
    iconPath: new vscode.ThemeIcon(icon),
    uri: vscode.Uri.joinPath(folder, name),
    opens,
  });
  const children = (await vscode.workspace.fs.readDirectory(folder))
    .filter(([name]) => name !== ".git")
    .map(([name, kind]) =>
      kind & vscode.FileType.Directory
        ? entry(`${name}/`, "folder", name, true)
        : entry(name, "file", name, false),
    )
    .sort((a, b) => Number(b.opens) - Number(a.opens) || a.label.localeCompare(b.label));
  const entries = here
    ? [
        entry(`All of ${here}/`, "add", ".", false),
        entry("..", "arrow-up", "..", true),
        ...children,
      ]
    : [...children, entry("The whole repository", "add", ".", false)];
  const placeHolder = "Choose a file, or open a folder";
  const chosen = await vscode.window.showQuickPick(entries, { title, placeHolder });
  return chosen?.opens ? browse(title, root, chosen.uri) : chosen?.uri;
}

interface Entry extends vscode.QuickPickItem {
  uri: vscode.Uri;
  /** Whether choosing it lists what it holds. */
  opens: boolean;
}

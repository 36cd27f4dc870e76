import { ThemeColor, ThemeIcon } from "vscode";
import type { ActionKind, Icon, Item } from "./protocol";

const tinted = (name: string, colour: string): ThemeIcon =>
  new ThemeIcon(name, new ThemeColor(colour));

// Partial, because a later server has more.
const ICONS: Partial<Record<Icon, ThemeIcon>> = {
  error: tinted("error", "problemsErrorIcon.foreground"),
  warning: tinted("warning", "problemsWarningIcon.foreground"),
  info: tinted("info", "problemsInfoIcon.foreground"),
  passed: tinted("pass", "testing.iconPassed"),
  running: new ThemeIcon("loading~spin"),
  question: tinted("question", "problemsWarningIcon.foreground"),
  command: new ThemeIcon("terminal"),
  // `file` and `folder` would be left to the file icon theme, which may draw nothing.
  file: new ThemeIcon("symbol-file"),
  folder: new ThemeIcon("symbol-folder"),
  selection: new ThemeIcon("selection"),
  excluded: new ThemeIcon("circle-slash"),
};

const BUTTONS: Partial<Record<ActionKind, string>> = {
  start: "sparkle",
  cancel: "debug-stop",
  resume: "debug-continue",
  answer: "reply",
  diff: "diff",
  approve: "check",
  reject: "close",
  undo: "discard",
  allow: "check",
  deny: "circle-slash",
  "add-to-scope": "add",
};

/** Every row gets one: where only some have, VS Code draws children to the left of their parent. */
export function iconOf({ icon, actions: [first], children }: Item): ThemeIcon {
  const ofAction = first && BUTTONS[first.kind];
  if (icon === "button") return tinted(ofAction ?? "arrow-right", "textLink.foreground");
  const plain = ofAction ?? (children.length > 0 ? "list-unordered" : "circle-small-filled");
  return (icon && ICONS[icon]) ?? tinted(plain, "descriptionForeground");
}

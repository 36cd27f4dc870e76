import * as os from "node:os";
import * as vscode from "vscode";
import type { SessionBudget, SessionSettings } from "./protocol";

const LIMITS = ["attempts", "tokens", "costUsd", "seconds"] as const;

/** The setting has the scope `machine`, so no workspace can choose it. */
export function program(): string {
  const path = vscode.workspace.getConfiguration("afterpass").get<unknown>("path");
  const chosen = typeof path === "string" ? path.trim() : "";
  return chosen.replace(/^~(?=\/)/, () => os.homedir()) || "afterpass";
}

/** What is unset is left out, for the server to decide. */
export function sessionSettings(root: vscode.Uri): SessionSettings {
  const settings = vscode.workspace.getConfiguration("afterpass", root);
  const budget: SessionBudget = {};
  for (const limit of LIMITS)
    budget[limit] = settings.get<number | null>(`budget.${limit}`) ?? undefined;
  const runs = settings.get<string[] | null>("runs");
  return {
    budget,
    runs: runs?.length ? runs : undefined,
    noModel: settings.get<boolean>("noModel") || undefined,
  };
}

export function showsUncoveredLines(): boolean {
  return vscode.workspace.getConfiguration("afterpass").get("showUncoveredLines", true);
}

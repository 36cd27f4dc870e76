import * as vscode from "vscode";
import { ResponseError } from "vscode-languageclient/node";
import type { Error as ServerError } from "./protocol";
import { withoutLinks } from "./text";

/** What the server said of a request that it refused. */
export function serverError(error: unknown): ServerError | undefined {
  const data = (error instanceof ResponseError ? error.data : undefined) as
    Partial<ServerError> | null | undefined;
  return data?.cause && data.remedy ? (data as ServerError) : undefined;
}

/** The cause, and the remedy if there is one. */
export function explain(error: unknown): string {
  const said = serverError(error);
  if (said) return `${said.cause}. ${said.remedy}`;
  return error instanceof Error ? error.message : String(error);
}

export function showError(error: unknown): void {
  void vscode.window.showErrorMessage(withoutLinks(`Afterpass: ${explain(error)}`));
}

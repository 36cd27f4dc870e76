// Text may come from the repository, and some of VS Code's widgets find markup in plain strings.

/** For notifications and prompts, where `[text](command:name)` would become a link. */
export function withoutLinks(text: string): string {
  return text.replaceAll("](", "] (");
}

/** For the status bar and quick picks, where `$(name)` would become an icon. */
export function withoutIcons(text: string): string {
  return text.replaceAll("$(", "$\u200b(");
}

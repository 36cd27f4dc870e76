// The packaged extension in code-server, seen through Chromium as a person would see it.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { setTimeout } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { chromium, errors } from "playwright-core";
import { binary } from "../../../tests/clients/sandbox.mjs";

const PATIENCE_MS = Number(process.env.PATIENCE_MS ?? 60_000);
const VSIX = fileURLToPath(new URL("../afterpass.vsix", import.meta.url));
const FAILURES = fileURLToPath(new URL("failures", import.meta.url));
const SETTINGS = {
  "chat.disableAIFeatures": true,
  "editor.minimap.enabled": false,
  "files.autoSave": "off",
  "git.enabled": false,
  "remote.autoForwardPorts": false,
  "security.workspace.trust.startupPrompt": "never",
  "window.title": "${rootName}",
  "workbench.colorTheme": "Dark Modern",
  // A tooltip under the resting mouse would cover the next row to click.
  "workbench.hover.delay": 600_000,
  "workbench.reduceMotion": "on",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.startupEditor": "none",
  "workbench.tips.enabled": false,
};

function onPath(...names) {
  const folders = (process.env.PATH ?? "").split(path.delimiter);
  const candidates = folders.flatMap((folder) => names.map((name) => path.resolve(folder, name)));
  const found = candidates.find((it) => fs.existsSync(it));
  assert.ok(found, `${names[0]} must be on PATH`);
  return found;
}

const whole = (label) =>
  label instanceof RegExp ? label : new RegExp(`^${label.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&")}$`);

/** Resolves to the first truthy result. */
export async function until(condition) {
  for (const end = Date.now() + PATIENCE_MS; Date.now() < end; await setTimeout(50)) {
    const result = await condition();
    if (result) return result;
  }
  assert.fail(`never true: ${condition}`);
}

/** False after a few seconds, for a gesture that is worth making again. */
async function appears(locator) {
  try {
    await locator.waitFor({ timeout: 5000 });
    return true;
  } catch (error) {
    if (error instanceof errors.TimeoutError) return false;
    throw error;
  }
}

/** Resolves to its address. It ends with the sandbox. */
async function startCodeServer(sandbox, isTrusted) {
  const program = onPath("code-server");
  fs.mkdirSync(sandbox.outside("bin"));
  fs.symlinkSync(binary, sandbox.outside("bin/afterpass"));
  const env = {
    ...sandbox.env,
    // Its extension host needs the `node` that came with it.
    PATH: [sandbox.outside("bin"), path.dirname(program), sandbox.env.PATH].join(path.delimiter),
    XDG_DATA_HOME: sandbox.outside("data"),
    EXTENSIONS_GALLERY: "{}",
    // Or it would take the environment of the user's login shell.
    VSCODE_CLI: "1",
  };
  const folders = ["user-data", "extensions"].flatMap((it) => [`--${it}-dir`, sandbox.outside(it)]);
  execFileSync(program, [...folders, "--install-extension", VSIX], { env });
  const flags = [
    "--auth=none",
    "--bind-addr=127.0.0.1:0",
    "--disable-telemetry",
    "--disable-update-check",
  ];
  if (isTrusted) flags.push("--disable-workspace-trust");
  const server = spawn(program, [...folders, ...flags], { env, detached: true });
  const closed = once(server, "close");
  sandbox.atEnd(async () => {
    process.kill(-server.pid, "SIGKILL");
    await closed;
  });
  let output = "";
  for (const stream of [server.stdout, server.stderr]) stream.on("data", (it) => (output += it));
  return until(() => {
    assert.equal(server.exitCode, null, output);
    return /listening on (http:\S+)/.exec(output)?.[1];
  });
}

export class Workbench {
  static async open(test, sandbox, { settings = {}, isTrusted = true, workspace } = {}) {
    sandbox.write(
      sandbox.outside("user-data/User/settings.json"),
      JSON.stringify({ ...SETTINGS, ...settings }),
    );
    const address = await startCodeServer(sandbox, isTrusted);
    const executablePath = onPath("chromium", "chromium-browser");
    const browser = await chromium.launch({
      executablePath,
      args: ["--disable-gpu", "--disable-quic"],
    });
    sandbox.atEnd(() => browser.close());
    const page = await browser.newPage({ viewport: { width: 1200, height: 900 } });
    page.setDefaultTimeout(PATIENCE_MS);
    await page.route(
      (url) => url.protocol.startsWith("http") && url.hostname !== "127.0.0.1",
      (it) => it.abort(),
    );
    await page.goto(
      `${address}?${new URLSearchParams(workspace ? { workspace } : { folder: sandbox.root })}`,
    );
    return new Workbench(test, page);
  }

  #test;
  #hasFailed = false;

  constructor(test, page) {
    this.#test = test;
    this.page = page;
    this.status = page.locator('.statusbar-item[id="afterpass.afterpass.status"]');
    this.budget = page.locator('.statusbar-item[id="afterpass.afterpass.budget"]');
    this.editor = page.locator(".editor-group-container.active .monaco-editor").first();
    this.dialog = page.locator(".monaco-dialog-box");
    this.toasts = page.locator(".notification-toast");
    this.welcome = page.locator(".sidebar .welcome-view-content:visible");
    this.input = page.locator(".quick-input-widget");
  }

  /** A window is slow to open, so steps share one, and each builds on the last. */
  step(name, body) {
    const shoot = (folder) =>
      this.page.screenshot({ path: path.join(folder, `${name.replace(/\W+/g, "-")}.png`) });
    return this.#test.test(
      name,
      { skip: this.#hasFailed && "an earlier step failed" },
      async () => {
        try {
          await body();
        } catch (error) {
          this.#hasFailed = true;
          await shoot(FAILURES);
          throw error;
        }
        if (process.env.SCREENSHOTS) await shoot(process.env.SCREENSHOTS);
      },
    );
  }

  statusSays(text) {
    return this.status.filter({ hasText: text }).waitFor();
  }

  /** The focus comes late, and would close whatever had opened meanwhile. */
  async openSidebar() {
    await this.status.click();
    await this.page
      .locator(".sidebar:focus-within")
      .getByRole("heading", { name: "Afterpass" })
      .waitFor();
  }

  toggle(title) {
    return this.view(title).locator(".pane-header").click();
  }

  view(title) {
    const heading = this.page.locator(".pane-header").getByRole("heading", { name: title });
    return this.page.locator(".sidebar .pane").filter({ has: heading });
  }

  /** `label` is the whole label, or a pattern. */
  row(view, label) {
    const name = this.page.locator(".label-name", { hasText: whole(label) });
    return this.view(view).getByRole("treeitem").filter({ has: name });
  }

  async clickInline(row, title) {
    await row.hover();
    await row.getByRole("button", { name: title }).click();
  }

  toast(text) {
    return this.toasts.filter({ hasText: text });
  }

  /** Also those whose toast has timed out. */
  async takeNotifications() {
    await this.command("Notifications: Show Notifications");
    const centre = this.page.locator(".notifications-center.visible");
    await centre.waitFor();
    const texts = await centre.locator(".notification-list-item-message").allInnerTexts();
    await this.command("Notifications: Clear All Notifications");
    return texts;
  }

  line(text) {
    return this.editor.locator(".view-line").filter({ hasText: text });
  }

  button(within, name) {
    return within.getByRole("button", { name, exact: true });
  }

  async pick(label) {
    await this.input
      .locator(".label-name", { hasText: whole(label) })
      .first()
      .click();
  }

  async quickOpen(text) {
    await this.page.keyboard.press("F1");
    await this.input.locator("input[type=text]").fill(text);
  }

  async command(title) {
    await this.quickOpen(`>${title}`);
    await this.pick(title);
  }

  async openFile(name) {
    await this.quickOpen(name);
    await this.pick(name);
    await this.page.locator(".tab.active").getByText(name, { exact: true }).waitFor();
    await this.editor.locator(".view-line").first().waitFor();
  }

  async answer(prompt, text) {
    await this.input.getByText(prompt).first().waitFor();
    await this.input.locator("input[type=text]").fill(text);
    await this.page.keyboard.press("Enter");
  }

  /** From the line with `text`, so many lines. */
  async select(text, lines) {
    const keys = ["End", "Home", "Home", ...Array(lines).fill("Shift+ArrowDown")];
    const position = this.page.locator('.statusbar-item[id="status.editor.selection"]');
    // Keys go elsewhere if something that has just closed takes the focus along.
    await until(async () => {
      await this.line(text).click();
      for (const key of keys) await this.page.keyboard.press(key);
      return appears(position.filter({ hasText: "selected" }));
    });
  }

  /** The editor drops the request when a moved cursor or new diagnostics start one of its own. */
  async codeAction(title) {
    const entry = this.page.locator(".action-widget .monaco-list-row").filter({ hasText: title });
    await until(async () => {
      if (await this.page.locator(".action-widget:visible").count())
        await this.page.keyboard.press("Escape");
      await this.page.keyboard.press("Control+.");
      return appears(entry);
    });
    await this.#chooseInPopUp(entry);
  }

  async contextMenu(target, title) {
    await target.click({ button: "right" });
    await this.#chooseInPopUp(this.page.getByRole("menuitem", { name: title }));
  }

  /** A pop-up ignores the mouse until it has moved, and clicks in its first moments. */
  async #chooseInPopUp(entry) {
    await entry.waitFor();
    const { x, y, height } = await entry.boundingBox();
    await this.page.mouse.move(x + 40, y + height / 2, { steps: 3 });
    await entry.hover();
    await this.page.keyboard.press("Enter");
  }
}

// `--format html` in a real browser.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { Sandbox } from "./sandbox.mjs";

const executablePath = (process.env.PATH ?? "")
  .split(path.delimiter)
  .flatMap((folder) => ["chromium", "chromium-browser"].map((name) => path.join(folder, name)))
  .find((program) => fs.existsSync(program));
assert.ok(executablePath || process.env.CI !== "true", "Chromium must be installed in CI");
const skip = executablePath ? false : "chromium is not installed";

const MARKUP = "</pre></code><img src=x onerror=alert(1)><script>alert(2)</script><link rel=stylesheet href=y>";
const NAME = "<img src=z>\"'&amp;\u202e.mjs";
const CODE = `import os from "node:os";
export const markup = "${MARKUP}\u202e";
export function size(items) {
  if (items === null) return 0;
  try { return items.length; } catch {}
}
`;
/** Writes the reports that a test runner and a coverage tool would. */
const RUNNER = `import fs from "node:fs";
const [name, markup] = ${JSON.stringify([NAME, MARKUP])};
const text = markup.replaceAll("<", "&lt;");
const failure = fs.existsSync(name) ? \`<failure message="\${text}"/>\` : "";
fs.writeFileSync("out.xml", \`<testsuite><testcase name="a"/><testcase name="\${text}">\${failure}</testcase></testsuite>\`);
fs.writeFileSync("lcov.info", \`SF:\${name}\\nDA:2,1\\nDA:4,1\\nDA:5,0\\nBRDA:4,0,0,1\\nBRDA:4,0,1,0\\nend_of_record\\n\`);
console.log("first", markup, "\\n" + "filler\\n".repeat(50000), "last \\u202e");
`;
const CONFIG = `[[run]]
name = "unit"
command = ["node", "runner.mjs", "${MARKUP}"]
env = { GREETING = "${MARKUP}", API_TOKEN = "not-for-any-page" }
junit = "out.xml"
coverage = "lcov.info"
`;

/**
 * Opens what the command prints, and collects whatever the page asks for or complains of.
 * @param {Sandbox} sandbox
 * @param {string[]} command
 */
async function open(sandbox, command) {
  const { stdout, stderr } = sandbox.run([...command, "--format", "html"], { maxBuffer: 1 << 26 });
  assert.match(stdout, /^<!DOCTYPE html>/, stderr);
  const file = sandbox.outside("page.html");
  fs.writeFileSync(file, stdout);
  const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
  sandbox.atEnd(() => browser.close());
  const page = await browser.newPage({ viewport: { width: 360, height: 700 } });
  /** @type {string[]} */
  const events = [];
  page.on("request", (request) => request.isNavigationRequest() || events.push(request.url()));
  page.on("console", (message) => events.push(message.text()));
  page.on("dialog", (dialog) => events.push(dialog.message()) && dialog.dismiss());
  await page.goto(pathToFileURL(file).href);
  return { page, events, source: stdout };
}

test("markup in code, names and logs stays text, and nothing is requested", { skip }, async (t) => {
  const sandbox = new Sandbox(t, { "afterpass.toml": CONFIG, "runner.mjs": RUNNER });
  sandbox.write(NAME, CODE);
  sandbox.run(["clean", "--task", MARKUP]);
  const { page, events, source } = await open(sandbox, ["show"]);
  const text = async (/** @type {string} */ selector) => (await page.locator(selector).allTextContents()).join("\n");

  assert.match(await text("h1"), /^Needs you: the change fails tests/);
  for (const part of ["#summary", "#change .row", "#patch .row", ".digest strong", ".digest pre", ".run dl", ".log"]) {
    assert.ok((await text(part)).includes(MARKUP), part);
  }
  assert.ok((await text("#change summary")).includes(NAME.replace("\u202e", "\\u{202e}")));
  assert.match(await text(".log"), /first[^]*last \\u\{202e\}/);
  assert.ok(!source.includes("\u202e") && !source.includes("not-for-any-page") && source.length < 200_000);
  assert.equal(await page.locator("img, script, link, [src], [onerror], [style]").count(), 0);

  assert.deepEqual(await page.locator("#change .margin").allTextContents(), ["", "✓", "", "1/2", "✗", ""]);
  assert.match(await text("#change .row:has(.missed) + .notes"), /swallowed-error/);
  assert.match(await text("#change .notes"), /Fixed by the clean-up unused-import/);

  const overflow = "document.documentElement.scrollWidth - document.documentElement.clientWidth";
  assert.equal(await page.evaluate(overflow), 0);
  const ground = () => page.evaluate("getComputedStyle(document.body).backgroundColor");
  const light = await ground();
  await page.emulateMedia({ colorScheme: "dark" });
  assert.notEqual(await ground(), light);
  await page.emulateMedia({ media: "print" });
  assert.equal(await ground(), light);
  assert.deepEqual(events, []);

  // Were an escape ever missed, the policy would still hold.
  const refused = page.waitForEvent("console");
  await page.evaluate("document.body.append(Object.assign(document.createElement('script'), { text: 'self.ran = 1' }))");
  assert.match((await refused).text(), /Content Security Policy/);
  assert.equal(await page.evaluate("self.ran"), undefined);
});

test("a huge diff is cut, and a finding beyond the cut is still there", { skip }, async (t) => {
  const sandbox = new Sandbox(t);
  const lines = Array.from({ length: 4000 }, (_, number) => `# ${number}\n`).join("");
  for (const name of ["a", "b", "c", "d", "e"]) sandbox.write(`${name}.txt`, lines);
  sandbox.write("long.txt", "x".repeat(100_000));
  sandbox.write("z.py", `${lines}breakpoint()\n`);
  sandbox.run(["clean", "--scope", "a.txt"]);
  for (const command of ["show", "check"]) {
    const { page, events, source } = await open(sandbox, [command]);
    assert.ok(source.length < 1_500_000);
    assert.match(await page.locator("#findings").innerText(), /z\.py:4001[^]*breakpoint\(\)/);
    assert.match(await page.locator("#change").innerText(), command === "show" ? /more lines left out/ : /z\.py/);
    assert.deepEqual(events, []);
  }
});

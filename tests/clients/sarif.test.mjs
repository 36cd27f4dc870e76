// `--format sarif` against the 2.1.0 schema.

import assert from "node:assert/strict";
import { createRequire } from "node:module";
import test from "node:test";

import Ajv from "ajv-draft-04";
import addFormats from "ajv-formats";

import { Sandbox } from "./sandbox.mjs";

const schema = createRequire(import.meta.url)("@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json");

test("every command's SARIF follows the schema", (t) => {
  const ajv = addFormats(new Ajv({ strict: false, unicodeRegExp: false }));
  const validate = ajv.compile(schema);
  const config = `[[run]]\nname = "unit"\ncommand = ${JSON.stringify([process.execPath, "--test"])}\n`;
  const sandbox = new Sandbox(t, {
    "afterpass.toml": config,
    "shop.mjs": "export const net = (price) => price;\n",
    "shop.test.mjs": 'import test from "node:test";\nimport { net } from "./shop.mjs";\n\ntest("net", () => net(1));\n',
  });
  sandbox.write("shop.mjs", "export const gross = (price) => price;\n");
  sandbox.write("a b/é#[1].mjs", "debugger;\ndebugger; // afterpass: ignore leftover -- [x](y)\n");

  for (const command of ["check", "verify", "clean", "review", "gate"]) {
    const log = JSON.parse(sandbox.run([command, "--format", "sarif"]).stdout);
    assert.ok(validate(log), `${command}: ${ajv.errorsText(validate.errors)}`);
    if (command !== "gate") continue;
    const [run] = log.runs;
    assert.ok(run.results.some((it) => it.fixes) && run.results.some((it) => it.relatedLocations.length > 0));
    assert.equal(run.properties.route, "escalate");
    run.results[0].level = "fatal";
    assert.ok(!validate(log));
  }
});

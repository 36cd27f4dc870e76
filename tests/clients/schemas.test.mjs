// The generated documents in protocol/, against the OpenRPC meta-schema and real messages.

import assert from "node:assert/strict";
import fs from "node:fs";
import { createRequire } from "node:module";
import test from "node:test";

import Ajv from "ajv";

import { connectionTo } from "./editor.mjs";
import { Sandbox } from "./sandbox.mjs";

const require = createRequire(import.meta.url);
const read = (name) => JSON.parse(fs.readFileSync(new URL(`../../protocol/${name}`, import.meta.url)));
const [schema, openrpc] = [read("schema.json"), read("openrpc.json")];

function assertValid(ajv, schema, value) {
  assert.ok(ajv.validate(schema, value), `${ajv.errorsText()} in ${JSON.stringify(value).slice(0, 500)}`);
}

test("the OpenRPC document follows its meta-schema", () => {
  const ajv = new Ajv({ strict: false, validateFormats: false, validateSchema: false });
  const { jsonSchema } = require("@json-schema-tools/meta-schema");
  // The meta-schema refers to it with and without a final slash.
  for (const $id of ["https://meta.json-schema.tools", "https://meta.json-schema.tools/"]) {
    if (!ajv.getSchema($id)) ajv.addSchema({ ...jsonSchema, $id });
  }
  const meta = require("@open-rpc/meta-schema").openrpcDocument;
  assertValid(ajv, meta, openrpc);
  assert.ok(!ajv.validate(meta, { ...openrpc, methods: [{ name: "lacks/params" }] }));
});

test("real requests, replies, errors and notifications follow the schemas", async (t) => {
  const config = `[[run]]\nname = "unit"\ncommand = ${JSON.stringify([process.execPath, "--test"])}\n`;
  const tests = 'import test from "node:test";\n\ntest("loads", () => import("./shop.mjs"));\n';
  const sandbox = new Sandbox(t, { "afterpass.toml": config, "shop.test.mjs": tests, "shop.mjs": "" });
  sandbox.write("shop.mjs", "debugger;\n");
  const child = sandbox.spawn(["lsp"]);
  const server = connectionTo({ input: child.stdin, output: child.stdout });
  sandbox.atEnd(() => server.dispose());

  const ajv = new Ajv({ validateFormats: false, allowUnionTypes: true, keywords: ["components"] });
  const { components } = openrpc;
  const method = (name) => openrpc.methods.find((it) => it.name === name);
  function assertParams(name, value) {
    const { params } = method(name);
    const properties = Object.fromEntries(params.map((it) => [it.name, it.schema]));
    const required = params.filter((it) => it.required).map((it) => it.name);
    assertValid(ajv, { type: "object", properties, required, additionalProperties: false, components }, value);
  }
  async function ask(short, params = {}) {
    const name = `afterpass/${short}`;
    assertParams(name, params);
    const result = await server.sendRequest(name, params);
    assertValid(ajv, { ...method(name).result.schema, components }, result);
    return result;
  }

  const heard = [];
  const finished = new Promise((resolve) => {
    server.onNotification((name, params) => {
      if (name.startsWith("afterpass/")) heard.push([name, params]);
      if (name === "afterpass/sessionChanged" && params.state === "finished") resolve();
    });
  });
  server.listen();
  const workspaceFolders = [{ name: "shop", uri: new URL(`file://${sandbox.root}`).href }];
  await server.sendRequest("initialize", { processId: null, capabilities: {}, workspaceFolders });

  const report = await ask("check", { change: { kind: "base", revision: "main" } });
  await ask("verify", { progressToken: "verify" });
  const finding = report.findings[0].id;
  await ask("dismiss", { finding });
  await ask("listDismissals");
  await ask("undoDismissal", { finding });
  await ask("confirm", { finding });
  for (const name of ["review", "gate", "sampleFindings"]) await ask(name);
  await ask("decideGate", { decision: "approve" });
  sandbox.write(sandbox.outside("labels.tsv"), "commit\tfile\tline\tcategory\nmain\t\t\tclean\n");
  await ask("calibrate", { labels: sandbox.outside("labels.tsv") });
  await ask("stats");
  await ask("setEditScope", { add: ["shop.mjs"] });
  await ask("startSession");
  await finished;
  for (const name of ["getSession", "listSessions", "getEvidence", "getStatus", "explain", "init"]) {
    await ask(name);
  }
  await ask("getLog", { log: (await ask("getEvidence")).verification.runs[0].log, bytes: 20 });
  await ask("agentStopped", { agent: "codex", conversation: "a", continued: false });
  await ask("decide", { decision: "apply" });
  sandbox.write("price.mjs", "const net = () => 1; // net\nnet();\n");
  await ask("listRuns", {});
  await ask("refs", { target: "net" });
  await ask("rename", { target: "net", newName: "gross" });
  for (const [name, params] of heard) assertParams(name, params);
  assert.ok(heard.some(([name]) => name === "afterpass/progress"));

  const type = (name) => ({ definitions: schema.definitions, $ref: `#/definitions/${name}` });
  const error = await ask("explain", { rule: "none" }).catch((error) => error);
  assertValid(ajv, type("Error"), error.data);
  const refusal = await ask("rename", { target: "gross", newName: "if" }).catch((error) => error);
  assert.equal(refusal.data.refusals[0].reason, "invalid-name");
  assertValid(ajv, type("Error"), refusal.data);
  assertValid(ajv, type("Report"), { ...report, aLaterKey: 1 });
  assert.ok(!ajv.validate(type("Report"), { ...report, findings: [{}] }));
});

// A small project with a messy change, and a scripted model that cleans it up.
//
// The editors' suites share it. As a program, it prints `{ root, env }` on one line, and removes
// everything when its stdin closes:
//
//     node playground.mjs [--asks] [--holds]
//
// --asks   The model first wants to run a command, and then asks a question.
// --holds  The model says nothing until the file `$SANDBOX/go` exists.

import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { Sandbox } from "./sandbox.mjs";

const BEFORE = `"""Prices in cents."""

import json


def total(prices):
    return sum(prices)


def load(text):
    return json.loads(text)
`;

/** An unused import in line 4, an untested line 9, and a swallowed error in line 16. */
export const MESSY = `"""Prices in cents."""

import json
import os


def total(prices):
    if not prices:
        return 0
    return sum(prices)


def load(text):
    try:
        return json.loads(text)
    except Exception:
        pass
`;

const FILES = {
  "afterpass.toml": '[[run]]\nname = "unit"\ncommand = ["python3", "-m", "unittest"]\n',
  "docs/prices.md": "Prices are in cents.\n",
  "shop.py": BEFORE,
  "test_shop.py": `import unittest

import shop


class ShopTest(unittest.TestCase):
    def test_total(self):
        self.assertEqual(shop.total([1, 2]), 3)

    def test_load(self):
        self.assertEqual(shop.load("[1]"), [1])
`,
};

export const FIX = {
  path: "shop.py",
  old: "    try:\n        return json.loads(text)\n    except Exception:\n        pass\n",
  new: "    return json.loads(text)\n",
};
const DOUBTS = [
  ["run_command", { command: "python3 -m unittest -v", reason: "To see what the tests expect." }],
  ["ask_developer", { question: "Should bad input fail?", options: ["Raise", "Return nothing"] }],
];

/** `edit` is what the model does in the end. `sandbox.requests` has all that it was sent. */
export async function playground(test, { asks = false, holds = false, edit = FIX } = {}) {
  const sandbox = Object.assign(new Sandbox(test, FILES, "shop"), { requests: [] });
  sandbox.write("shop.py", MESSY);
  const doubts = asks ? [...DOUBTS] : [];
  const next = ({ tools, messages }) => {
    if (JSON.stringify(tools).includes("submit_review")) return ["submit_review", { findings: [] }];
    const hasEdited = messages.some((it) => JSON.stringify(it.tool_calls ?? []).includes("edit_"));
    return doubts.shift() ?? (hasEdited ? undefined : ["edit_file", edit]);
  };
  const server = http.createServer(async (request, response) => {
    const body = await json(request);
    sandbox.requests.push(body);
    while (holds && !fs.existsSync(sandbox.outside("go"))) {
      if (request.socket.destroyed) return;
      await setTimeout(20);
    }
    response.setHeader("content-type", "application/json");
    response.end(JSON.stringify(completion(next(body), sandbox.requests.length)));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  sandbox.atEnd(() => server.close().closeAllConnections());
  sandbox.write(
    sandbox.outside("home/config.toml"),
    `[models.flagship]
api = "openai"
url = "http://127.0.0.1:${server.address().port}/v1"
model = "scripted"
stream = false
price = { input = 3.0, output = 15.0 }
`,
  );
  return sandbox;
}

function completion(call, number) {
  const calls = call && [
    {
      id: `call_${number}`,
      type: "function",
      function: { name: call[0], arguments: JSON.stringify(call[1]) },
    },
  ];
  const message = { role: "assistant", content: call ? null : "Done.", tool_calls: calls };
  return {
    choices: [{ index: 0, message, finish_reason: call ? "tool_calls" : "stop" }],
    usage: { prompt_tokens: 2400, completion_tokens: 80 },
  };
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const [asks, holds] = ["--asks", "--holds"].map((flag) => process.argv.includes(flag));
  const after = (remove) => process.stdin.on("end", remove).resume();
  const { root, env } = await playground({ after }, { asks, holds });
  console.log(JSON.stringify({ root, env }));
}

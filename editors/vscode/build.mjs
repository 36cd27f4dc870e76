// Bundles the extension into dist/, with the licences of all that goes in.

import fs from "node:fs";
import path from "node:path";
import { build } from "esbuild";

const { metafile } = await build({
  entryPoints: ["src/extension.ts"],
  outfile: "dist/extension.js",
  bundle: true,
  external: ["vscode"],
  platform: "node",
  target: "node20",
  minify: true,
  keepNames: true,
  metafile: true,
});

const folders = Object.keys(metafile.inputs).map((it) => /^.*node_modules\/[^/]+/.exec(it)?.[0]);
const licences = [...new Set(folders.filter(Boolean))].sort().map((folder) => {
  const file = fs.readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
  return `${path.basename(folder)}\n\n${fs.readFileSync(path.join(folder, file), "utf8")}`;
});
fs.writeFileSync("dist/third-party-licences.txt", licences.join("\n\n"));
fs.copyFileSync("../../LICENSE", "LICENSE");

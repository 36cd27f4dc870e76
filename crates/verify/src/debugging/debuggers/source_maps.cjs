// Translates between the code that Node runs and the source that it was compiled from.

const { readFileSync } = require("node:fs");
const { dirname, resolve } = require("node:path");
const { fileURLToPath } = require("node:url");

const DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

/** @typedef {{ lineNumber: number, columnNumber: number }} Position Counts from 0. */
/** @typedef {{ file: string, source: Position, generated: Position }} Mapping */

/** @type {(one: Position, other: Position) => number} */
const compare = (one, other) =>
  one.lineNumber - other.lineNumber || one.columnNumber - other.columnNumber;

/** @type {(url: string) => string} */
const pathOf = (url) => (url.startsWith("file:") ? fileURLToPath(url) : url);

/** @type {(segment: string) => number[]} */
function numbers(segment) {
  const all = [];
  let [value, shift] = [0, 0];
  for (const letter of segment) {
    const digit = DIGITS.indexOf(letter);
    value += (digit & 31) << shift;
    shift += 5;
    if (digit & 32) continue;
    all.push(value & 1 ? -(value >>> 1) : value >>> 1);
    [value, shift] = [0, 0];
  }
  return all;
}

/**
 * In the order of the generated code. Undefined if the script is its own source.
 * @type {(path: string, mapUrl?: string) => Mapping[] | undefined}
 */
function mappingsOf(path, mapUrl) {
  if (!mapUrl) return undefined;
  try {
    const inline = /^data:[^,]*;base64,(.*)/.exec(mapUrl);
    const home = inline ? path : resolve(dirname(path), pathOf(mapUrl));
    const map = JSON.parse((inline ? Buffer.from(inline[1], "base64") : readFileSync(home)).toString());
    const files = map.sources.map((it) => resolve(dirname(home), map.sourceRoot ?? "", pathOf(it ?? "")));
    const mappings = [];
    let [file, line, column] = [0, 0, 0];
    map.mappings.split(";").forEach((segments, lineNumber) => {
      let columnNumber = 0;
      for (const steps of segments.split(",").map(numbers)) {
        columnNumber += steps[0] ?? 0;
        if (steps.length < 4) continue;
        [file, line, column] = [file + steps[1], line + steps[2], column + steps[3]];
        const source = { lineNumber: line, columnNumber: column };
        mappings.push({ file: files[file], source, generated: { lineNumber, columnNumber } });
      }
    });
    return mappings;
  } catch {
    // A map that is gone or damaged leaves the script as it is.
    return undefined;
  }
}

class Script {
  /** @param {{ url: string, sourceMapURL?: string, startColumn: number }} parsed */
  constructor({ url, sourceMapURL, startColumn }) {
    this.startColumn = startColumn;
    this.path = pathOf(url);
    const isForeign = !this.path.startsWith("/") || this.path.includes("/node_modules/");
    this.mappings = isForeign ? undefined : mappingsOf(this.path, sourceMapURL);
  }

  /** @type {(file: string) => boolean} */
  holds(file) {
    return this.mappings ? this.mappings.some((it) => it.file === file) : this.path === file;
  }

  /**
   * Where the first code from `position` on has gone.
   * @type {(file: string, position: Position) => Position | undefined}
   */
  generated(file, position) {
    if (!this.mappings) return position;
    const later = this.mappings.filter((it) => it.file === file && compare(it.source, position) >= 0);
    return later.sort((one, other) => compare(one.source, other.source))[0]?.generated;
  }

  /** @type {(position: Position) => { file: string, line: number }} */
  source(position) {
    const mapping = this.mappings?.findLast((it) => compare(it.generated, position) <= 0);
    return { file: mapping?.file ?? this.path, line: (mapping?.source ?? position).lineNumber + 1 };
  }
}

module.exports = { Script, compare };

// Watches this process for Afterpass. An inspector session on the program's own thread answers at
// once, and the program goes on when the listener returns.

const { openSync, writeSync } = require("node:fs");
const { Session } = require("node:inspector");
const { join } = require("node:path");
const { threadId } = require("node:worker_threads");
const { Script, compare } = require("./source_maps.cjs");
const watch = require("./watch.json");

const MOST_ITEMS = 20;
const LONGEST_TEXT = 4000;
const sightings = openSync(join(__dirname, "sightings"), "a");
const thread = `${process.pid}/${threadId}`;
const session = new Session();

/** @type {Map<string, Script>} */
const scripts = new Map();
/** What to do at each breakpoint. @type {Map<string, ((frames: any[]) => void)[]>} */
const actions = new Map();
/** The breakpoint at each location, since there can be only one. @type {Map<string, string>} */
const breakpoints = new Map();
/** The functions that have been called, by their locations. @type {Set<string>} */
const traced = new Set();
/** The calls that have not returned, oldest first. */
let open = [];
let count = 0;

/** Half a surrogate pair, as a cut leaves it, would make the line unreadable. */
const wellFormed = (_, value) => (typeof value === "string" ? Buffer.from(value).toString() : value);
const report = (event, fields) => writeSync(sightings, `${JSON.stringify({ event, ...fields }, wellFormed)}\n`);
const keyOf = (it) => `${it.scriptId}:${it.lineNumber}:${it.columnNumber}`;

function ask(method, parameters) {
  let answer;
  session.post(method, parameters, (error, result) => (answer = { error, result }));
  if (answer.error) throw answer.error;
  return answer.result;
}

const propertiesOf = ({ objectId }) => ask("Runtime.getProperties", { objectId, ownProperties: true });

/** Runs no getter, and no other code of the program's. */
function show(value, depth = 2) {
  if (value.type === "string") return JSON.stringify(value.value.slice(0, LONGEST_TEXT));
  if (value.type === "function") return "<function>";
  if (!value.objectId || value.type === "symbol") return value.description ?? String(value.value);
  if (["error", "date", "regexp"].includes(value.subtype)) return value.description.split("\n    at ")[0];
  const name = value.className === "Object" ? "" : `${value.description} `;
  const isHuge = Number(/\((\d+)\)$/.exec(value.description)?.[1]) > 10_000;
  if (depth === 0 || isHuge) return `${name}{…}`;
  const { result, internalProperties } = propertiesOf(value);
  const inner = (slot) => internalProperties?.find((it) => it.name === `[[${slot}]]`);
  if (value.subtype === "promise") {
    const state = inner("PromiseState").value.value;
    return `Promise {${state === "fulfilled" ? show(inner("PromiseResult").value, depth) : state}}`;
  }
  const entries = inner("Entries");
  const all = (entries ? propertiesOf(entries.value).result : result).filter((it) => it.enumerable && it.value);
  const isList = ["array", "typedarray"].includes(value.subtype);
  const parts = all.slice(0, MOST_ITEMS).map((it) => {
    if (entries) return propertiesOf(it.value).result.map((part) => show(part.value, depth - 1)).join(" => ");
    return (isList ? "" : `${it.name}: `) + show(it.value, depth - 1);
  });
  const text = parts.concat(all.length > MOST_ITEMS ? ["…"] : []).join(", ");
  return isList ? `[${text}]` : `${name}{${text}}`;
}

/** Innermost first, so that a variable hides those that it shadows. */
function variablesOf(frame, isWanted) {
  const variables = new Map();
  for (const scope of frame.scopeChain) {
    if (scope.type === "global") break;
    for (const { name, value } of propertiesOf(scope.object).result) {
      if (value && isWanted(name) && !variables.has(name)) variables.set(name, show(value));
    }
    if (["local", "module"].includes(scope.type)) break;
  }
  return [...variables].map(([name, value]) => ({ name, value }));
}

function evaluate({ callFrameId }, expression) {
  const answer = ask("Debugger.evaluateOnCallFrame", { callFrameId, expression, silent: true });
  return { name: expression, value: show(answer.result), failed: Boolean(answer.exceptionDetails) };
}

function hit(frames) {
  if (count >= watch.hits) return;
  if (watch.condition) {
    const { value, failed } = evaluate(frames[0], `!!(${watch.condition})`);
    if (failed) report("failed", { why: `The condition could not be evaluated: ${value}. Correct it.` });
    if (value !== "true") return void report("passed");
  }
  count += 1;
  const stack = frames.slice(0, watch.depth).map(({ functionName, location }) => ({
    function: functionName || "(anonymous)",
    ...(scripts.get(location.scriptId)?.source(location) ?? { line: location.lineNumber + 1 }),
  }));
  const variables = variablesOf(frames[0], () => true);
  const self = frames[0].this;
  if (self.type === "object" && self.objectId && !["global", "Object"].includes(self.className)) {
    variables.unshift({ name: "this", value: show(self) });
  }
  report("hit", { stack, variables, expressions: watch.expressions.map((it) => evaluate(frames[0], it)) });
}

const argumentsOf = (frame, place) => variablesOf(frame, (name) => place.parameters.includes(name));

function enter(frames, index, startsWithLoop) {
  const [key, height] = [keyOf(frames[0].functionLocation), frames.length];
  const isSame = (it) => it.key === key && it.height === height && !it.hasThrown;
  if (startsWithLoop && open.some(isSame)) return;
  // Those have left the stack: by an exception, or to await something.
  open = open.filter((it) => it.height < height || !it.hasThrown || it.isAsync);
  traced.add(key);
  const depth = frames.slice(1).filter((it) => traced.has(keyOf(it.functionLocation))).length;
  if (depth >= watch.depth) return void report("too-deep");
  if (count >= watch.hits) {
    report("too-many");
    if (open.length === 0) ask("Debugger.setSkipAllPauses", { skip: true });
    return;
  }
  const place = watch.places[index];
  const given = argumentsOf(frames[0], place);
  count += 1;
  open.push({ id: count, key, height, place, given, isAsync: place.parameters.includes("async") });
  report("call", { thread, id: count, function: index, depth, arguments: given });
}

/** The call that the frame at `index` belongs to. */
function callOf(frames, index) {
  const key = frames[index].functionLocation && keyOf(frames[index].functionLocation);
  const calls = open.filter((it) => it.key === key);
  if (!calls[0]?.isAsync) return calls.findLast((it) => it.height === frames.length - index);
  // It may have been resumed on another stack, where only its arguments tell it from others.
  const given = JSON.stringify(argumentsOf(frames[index], calls[0].place));
  const alike = calls.filter((it) => JSON.stringify(it.given) === given);
  return alike.find((it) => !it.hasThrown) ?? alike[0] ?? (calls.length === 1 ? calls[0] : undefined);
}

function leave(frames) {
  const call = callOf(frames, 0);
  if (!call || !frames[0].returnValue) return;
  open = open.filter((it) => it !== call);
  const shown = show(frames[0].returnValue);
  const result = call.isAsync ? shown.replace(/^Promise \{(?!pending|rejected)(.*)\}$/s, "$1") : shown;
  report("end", { thread, id: call.id, result });
}

/** A call that catches the exception reports again when it returns. */
function raise(frames, exception) {
  for (const call of frames.map((_, index) => callOf(frames, index)).filter(Boolean)) {
    call.hasThrown = true;
    report("end", { thread, id: call.id, thrown: show(exception) });
  }
}

function stopAt({ scriptId, lineNumber, columnNumber }, action) {
  const location = { scriptId, lineNumber, columnNumber };
  const id = breakpoints.get(keyOf(location)) ?? ask("Debugger.setBreakpoint", { location }).breakpointId;
  breakpoints.set(keyOf(location), id);
  actions.set(id, [...(actions.get(id) ?? []), action]);
  report("bound");
}

const linesOf = (scriptId) => ask("Debugger.getScriptSource", { scriptId }).scriptSource.split("\n");

/** Jest and Vitest put a function's head before the first line, and no source map knows of it. */
function wrapperLength(script, lines, lineNumber) {
  const wrapper = /^\(\{"Object\.<anonymous>":function\([^)]*\)\{|^'use strict';async \([^)]*\)=>\{\{/;
  return lineNumber === 0 ? script.startColumn + (wrapper.exec(lines[0])?.[0].length ?? 0) : 0;
}

function bindLine(scriptId, script, file, place) {
  const start = script.generated(file, { lineNumber: place.line - 1, columnNumber: 0 });
  const columnNumber = wrapperLength(script, linesOf(scriptId), start?.lineNumber);
  const range = start && { start: { scriptId, ...start, columnNumber } };
  const locations = range ? ask("Debugger.getPossibleBreakpoints", range).locations : [];
  const location = locations.find((it) => script.source(it).line === place.line);
  if (location) stopAt(location, hit);
  else report("no-code");
}

function bindFunction(scriptId, script, file, place, index) {
  const body = script.generated(file, { lineNumber: place.bodyLine - 1, columnNumber: place.bodyColumn - 1 });
  if (!body) return;
  const lines = linesOf(scriptId);
  const start = { ...body, columnNumber: body.columnNumber + wrapperLength(script, lines, body.lineNumber) };
  const { locations } = ask("Debugger.getPossibleBreakpoints", { start: { scriptId, ...start }, restrictToFunction: true });
  let entry = locations[0];
  if (!entry) return;
  // In `for (x of xs)`, what stands first runs once for each item, and what follows it once.
  const before = lines[entry.lineNumber].slice(0, entry.columnNumber);
  const after = lines[entry.lineNumber].slice(entry.columnNumber);
  const each = /\bfor\s*(await\s*)?\([^;]*$/.test(before) && /^[^;]*?\s(of|in)\s/.exec(after);
  if (each) {
    const source = { ...entry, columnNumber: entry.columnNumber + each[0].length };
    entry = locations.find((it) => compare(it, source) >= 0) ?? entry;
  }
  const opening = lines.slice(start.lineNumber, entry.lineNumber + 1).join("\n").slice(start.columnNumber);
  const startsWithLoop = /^\{\s*(\/\/.*\s*)*(while\b|do\b|for\s*\(\s*;)/.test(opening);
  stopAt(entry, (frames) => enter(frames, index, startsWithLoop));
  for (const location of locations.filter((it) => it.type === "return")) stopAt(location, leave);
}

/** A fault of ours must not pass for one of the program's. */
const guarded = (listener) => (message) => {
  try {
    listener(message.params);
  } catch (error) {
    report("failed", { why: `Node's inspector failed: ${error.message}. Try a later Node.` });
  }
};

/** The process in which `node --test` only starts the others has no inspector. */
function connects() {
  try {
    session.connect();
    return true;
  } catch {
    return false;
  }
}

session.on("Debugger.scriptParsed", guarded((parsed) => {
  const script = new Script(parsed);
  scripts.set(parsed.scriptId, script);
  watch.places.forEach((place, index) => {
    const file = join(watch.root, place.file);
    const bind = watch.kind === "trace" ? bindFunction : bindLine;
    if (!script.holds(file)) return;
    bind(parsed.scriptId, script, file, place, index);
    if (watch.kind === "trace") ask("Debugger.setPauseOnExceptions", { state: "all" });
  });
}));
session.on("Debugger.paused", guarded(({ callFrames, hitBreakpoints, reason, data }) => {
  if (["exception", "promiseRejection"].includes(reason)) raise(callFrames, data);
  for (const action of (hitBreakpoints ?? []).flatMap((id) => actions.get(id) ?? [])) action(callFrames);
}));
if (connects()) {
  ask("Debugger.enable");
  report("attached");
}

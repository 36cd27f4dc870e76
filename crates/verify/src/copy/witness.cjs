// Notes the modules that Node loads, so that Afterpass can tell if any came from outside its copy.

/** @type {string} */
const copy = `${process.env.AFTERPASS_COPY}/`;

/** @type {Set<string>} */
const loaded = new Set();

// Before Node 22.15 there is no such hook, and only CommonJS modules are seen.
require("node:module").registerHooks?.({
  load(url, context, next) {
    if (url.startsWith("file:")) loaded.add(require("node:url").fileURLToPath(url));
    return next(url, context);
  },
});

process.on("exit", () => {
  const outside = [...loaded, ...Object.keys(require.cache)].filter(
    (path) => path !== __filename && !path.startsWith(copy) && !path.includes("/node_modules/"),
  );
  try {
    const lines = outside.map((path) => `${path}\n`).join("");
    if (lines) require("node:fs").appendFileSync(process.env.AFTERPASS_LOADED ?? "", lines);
  } catch {
    // The tests have taken the file, or the right to it, away. That must not fail them.
  }
});

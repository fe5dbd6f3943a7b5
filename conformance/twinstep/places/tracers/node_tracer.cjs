/**
 * Makes a Node engine's expressions log their values, when given to `--require`. It rewrites
 * CommonJS modules itself, and `node_loader.mjs` passes it ES modules. `../trace.py` reads the log.
 */

const fs = require("node:fs");
const Module = require("node:module");
const path = require("node:path");
const { fileURLToPath, pathToFileURL } = require("node:url");
const { isProxy, isTypedArray } = require("node:util").types;
const { listen } = require("./node_altering.cjs");
const { rewrite } = require("./rewrite.cjs");

const LONGEST_TEXT = 60;
const LONGEST_LIST = 12;
const SITES_PER_FILE = 1e6;
// A kit is copied to a folder of any name, so it is known by its files.
const KIT_FILES = ["driver.js", "packing.js"];

const settings = JSON.parse(process.env.TWINSTEP_TRACE);
const acorn = require(settings.parser);
const events = fs.openSync(path.join(settings.folder, "events"), "a");
let room = settings.room;

/** Spell a value for `plain_text` in `../trace.py`. It runs none of the game's code. */
function spelled(value, depth = 2) {
  if (value == null) return String(value);
  if (typeof value === "string") {
    return JSON.stringify(value.slice(0, LONGEST_TEXT)) + (value.length > LONGEST_TEXT ? "…" : "");
  }
  if (typeof value === "bigint") return `${value}n`;
  if (Object.is(value, -0)) return "-0";
  if (Number.isInteger(value) && Math.abs(value) < 1e60) return String(BigInt(value));
  if (/^(number|boolean)$/.test(typeof value)) return String(value);
  if (!depth || isProxy(value) || !(Array.isArray(value) || isTypedArray(value))) return "{…}";
  const length = Math.min(value.length, LONGEST_LIST);
  const items = Array.from({ length }, (_, index) => spelled(value[index], depth - 1));
  return `[${items}${value.length > length ? ",…" : ""}]`;
}

globalThis._twinstepCall = (site) => {
  if (room > 0) room -= fs.writeSync(events, `${site}\n`);
};

const writeValue = (site, value) => fs.writeSync(events, `${site}\t${spelled(value)}\n`);

globalThis._twinstepValue = (site, value) => {
  if (room > 0) room -= writeValue(site, value);
  return value;
};

globalThis._twinstepFunction = (_, callee) => callee;

listen(settings, writeValue);

function isWanted(file) {
  if (KIT_FILES.every((name) => fs.existsSync(path.join(file, "..", name)))) return false;
  const name = /.*\/node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(file.replaceAll("\\", "/"))?.[1];
  if (name) fs.appendFileSync(path.join(settings.folder, "packages"), `${name}\n`);
  return !name || settings.packages.includes(name);
}

/** Give a function from a position to its file and line, through the source map if there is one. */
function placesIn(source, file) {
  const plain = ({ line }) => ({ file, line });
  try {
    const address = [...source.matchAll(/^\/\/# sourceMappingURL=(\S+)/gm)].at(-1)[1];
    const inline = /^data:.*?base64,(.*)/.exec(address)?.[1];
    const url = new URL(inline ? "" : address, pathToFileURL(file));
    const payload = JSON.parse(inline ? Buffer.from(inline, "base64") : fs.readFileSync(url));
    const map = new Module.SourceMap(payload);
    const root = (payload.sourceRoot ?? "").replace(/[^/]$/, "$&/");
    const files = new Map(payload.sources.map((s) => [s, fileURLToPath(new URL(root + s, url))]));
    if (![...files.values()].some(fs.existsSync)) return plain;
    return (position) => {
      const { originalSource, originalLine } = map.findEntry(position.line - 1, position.column);
      if (!originalSource) return plain(position);
      return { file: files.get(originalSource), line: originalLine + 1 };
    };
  } catch {
    return plain; // It has no source map that can be read.
  }
}

/** Claim the next file of sites. Node may load ES modules in a thread of their own. */
function newSitesFile() {
  for (let number = 0; ; number++) {
    try {
      return [number, fs.openSync(path.join(settings.folder, `${number}.sites`), "wx")];
    } catch (error) {
      if (error.code !== "EEXIST") throw error;
    }
  }
}

function parsed(source) {
  for (const sourceType of ["module", "commonjs"]) {
    try {
      return acorn.parse(source, { ecmaVersion: "latest", sourceType, locations: true });
    } catch {}
  }
  return null;
}

/** Give the module's source with its logging, or as it is if it is not to be traced. */
function traced(source, file) {
  const tree = isWanted(file) && !source.includes("_twinstepValue(") && parsed(source);
  if (!tree) return source;
  const [number, sitesFile] = newSitesFile();
  const firstId = number * SITES_PER_FILE;
  const skipped = new Map(Object.entries(settings.skipped));
  const { code, sites } = rewrite(source, tree, firstId, placesIn(source, file), skipped);
  fs.writeFileSync(sitesFile, JSON.stringify(sites));
  fs.closeSync(sitesFile);
  return code;
}

const compile = Module.prototype._compile;
Module.prototype._compile = function (source, file, ...rest) {
  return compile.call(this, traced(source, file), file, ...rest);
};

module.exports = { traced };

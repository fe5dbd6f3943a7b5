// The host layer for `jsc`; see jsc.py.

import { run } from "./common.js";
import "./web.js";

const [folder] = globalThis.arguments;
const start = JSON.parse(readline());
/** Requests that came while the shell waited for another line. */
const early = [];

// twinstep sends no empty line, so one means that the input has ended.
async function* lines() {
  for (let line = early.shift() ?? readline(); line; line = early.shift() ?? readline()) yield line;
}

function locate(question) {
  print(`?${JSON.stringify(question)}`);
  for (let line = readline(); line; line = readline()) {
    if (line.startsWith("?")) return JSON.parse(line.slice(1));
    early.push(line);
  }
  quit();
}

const withPaths = (text) =>
  text.replaceAll(`${folder}/module`, "").replaceAll(`${folder}/script`, "");

function fileOf(address) {
  const path = address.startsWith("file://") ? decodeURIComponent(address.slice(7)) : address;
  return path.startsWith(folder) ? withPaths(path) : null;
}

globalThis.fetch = async (address) => {
  const path = fileOf(String(address));
  if (path === null) throw new TypeError(`jsc can fetch only the engine's files, not ${address}`);
  const bytes = readFile(path, "binary");
  const text = async () => new TextDecoder().decode(bytes);
  const json = async () => JSON.parse(await text());
  return { ok: true, status: 200, arrayBuffer: async () => bytes.slice().buffer, text, json };
};

const crash = run(start, {
  lines: lines(),
  write: (text) => print(text.slice(0, -1)),
  log: (text) => printErr(String(text).replace(/\n$/, "")),
  // `quit` always gives the status 0, and the harness shows the log.
  exit: () => quit(),
  locate,
  evaluate: load,
  read: (path) => readFile(path, "binary"),
  fileOf,
  withPaths,
});
globalThis.setUnhandledRejectionCallback?.((_, error) => crash(error));

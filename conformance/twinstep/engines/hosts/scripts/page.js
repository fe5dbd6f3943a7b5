// The host layer for a browser. It waits for twinstep to name an adapter; see page.py.

import { run } from "./common.js";

const BASE = new URL(".", import.meta.url).href;
const FILES = `${BASE}files`;
const socket = new WebSocket(`${BASE.replace("http", "ws")}socket`);
const input = [];
let wake = () => {};
let exited = false;

const send = (message) => exited || socket.send(message);

/** Fetch without yielding, as `require` and `readFileSync` must. */
function get(address, type) {
  const request = new XMLHttpRequest();
  request.open("GET", address, false);
  if (type) request.overrideMimeType(type);
  request.send();
  if (request.status !== 200) throw new Error(request.responseText);
  return request.responseText;
}

async function* lines() {
  for (;;) {
    if (input.length === 0) await new Promise((resolve) => (wake = resolve));
    const line = input.shift();
    if (line === null) return;
    yield line;
  }
}

const layer = {
  lines: lines(),
  write: (text) => send(`o${text}`),
  log: (text) => send(`l${text}`),
  exit(status = 0) {
    send(`x${status}`);
    exited = true;
  },
  locate: (question) =>
    JSON.parse(get(`${BASE}locate?question=${encodeURIComponent(JSON.stringify(question))}`)),
  // biome-ignore lint/security/noGlobalEval: CommonJS must run at once, and outside strict mode.
  evaluate: (address) => globalThis.eval(`${get(address)}\n//# sourceURL=${address}`),
  read(path) {
    // This character set keeps each byte in the low half of a character.
    const address = FILES + path.split("/").map(encodeURIComponent).join("/");
    const text = get(address, "text/plain; charset=x-user-defined");
    return Uint8Array.from(text, (character) => character.charCodeAt(0));
  },
  fileOf: (address) =>
    address.startsWith(FILES)
      ? decodeURIComponent(address.slice(FILES.length).split("?")[0])
      : null,
  withPaths: (text) =>
    text
      .replaceAll(FILES, "")
      .replaceAll(BASE, "")
      .replace(/\?(module|script)\b/g, ""),
};

socket.onmessage = ({ data }) => {
  const [kind, text] = [data[0], data.slice(1)];
  if (kind === "n") location.reload();
  else if (kind === "s") {
    const crash = run(JSON.parse(text), layer);
    addEventListener("error", (event) => crash(event.error ?? event.message));
    addEventListener("unhandledrejection", (event) => crash(event.reason));
  } else {
    input.push(kind === "e" ? null : text);
    wake();
  }
};
socket.onclose = () => {
  document.body.textContent = "The job has ended, and you can close this page.";
};

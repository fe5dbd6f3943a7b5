// Stands for Node's modules fs, module, path, process and url, as far as an adapter needs them to
// read its arguments and to load its files, such as a WebAssembly module.

const toPath = (file) =>
  file instanceof URL ? exports.fileURLToPath(file) : exports.resolve(file);

exports.argv = process.argv;
exports.env = process.env;
exports.cwd = process.cwd;
exports.exit = process.exit;

exports.createRequire = (from) => (name) =>
  twinstepHost.require(twinstepHost.fileOf(String(from)) ?? from, name);

exports.fileURLToPath = (url) => twinstepHost.fileOf(String(url));
exports.dirname = (path) => exports.join(path, "..");
exports.resolve = (...parts) =>
  parts.reduce((path, part) => exports.join(part.startsWith("/") ? "" : path, part), process.cwd());
exports.join = (...parts) => {
  const path = parts.filter(Boolean).join("/");
  const kept = [];
  for (const part of path.split("/")) {
    if (part === ".." && kept.length > 0 && kept.at(-1) !== "..") kept.pop();
    else if (part !== "" && part !== ".") kept.push(part);
  }
  return (path.startsWith("/") ? "/" : "") + kept.join("/") || ".";
};

exports.readFileSync = (file, options) => {
  const bytes = twinstepHost.read(toPath(file));
  const encoding = typeof options === "string" ? options : options?.encoding;
  const text = () => new TextDecoder(encoding ?? "utf-8", { ignoreBOM: true }).decode(bytes);
  // As with a Buffer, `JSON.parse` can take the bytes.
  return encoding ? text() : Object.defineProperty(bytes, "toString", { value: text });
};
exports.readFile = (file, ...rest) => {
  const contents = new Promise((resolve) => resolve(exports.readFileSync(file, rest[0])));
  const callback = rest.at(-1);
  if (typeof callback !== "function") return contents;
  contents.then((data) => callback(null, data), callback);
};
exports.promises = { readFile: exports.readFile };

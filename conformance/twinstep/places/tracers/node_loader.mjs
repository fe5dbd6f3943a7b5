/** The hook by which Node passes ES modules through the tracer. */

import * as modules from "node:module";
import { fileURLToPath } from "node:url";

const { traced } = modules.createRequire(import.meta.url)("./node_tracer.cjs");

export async function load(url, context, next) {
  const loaded = await next(url, context);
  if (!/^module(-typescript)?$/.test(loaded.format) || !url.startsWith("file:")) return loaded;
  const text = Buffer.from(loaded.source).toString();
  // A Node that runs TypeScript itself strips the types, and leaves every line where it was.
  const code = loaded.format === "module" ? text : modules.stripTypeScriptTypes(text);
  return { ...loaded, format: "module", source: traced(code, fileURLToPath(url)) };
}

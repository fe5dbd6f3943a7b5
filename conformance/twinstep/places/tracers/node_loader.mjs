/** The hook by which Node passes ES modules through the tracer. */

import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";

const { traced } = createRequire(import.meta.url)("./node_tracer.cjs");

export async function load(url, context, next) {
  const loaded = await next(url, context);
  if (loaded.format !== "module" || !url.startsWith("file:")) return loaded;
  return { ...loaded, source: traced(Buffer.from(loaded.source).toString(), fileURLToPath(url)) };
}

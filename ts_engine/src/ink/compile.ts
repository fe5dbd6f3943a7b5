/** Compile the ink on standard input. The argument is its path, from which includes are found. */

import { readFileSync, statSync } from "node:fs";
import { basename, dirname, isAbsolute, join } from "node:path";
import { ERROR, inkjs } from "./inkjs.ts";

const MAX_BYTES = 64 * 2 ** 20;
const MAX_ERRORS = 20;

const main = process.argv[2];
const errors: string[] = [];

function locate(name: string): string {
  return isAbsolute(name) ? name : join(dirname(main), name);
}

function readIncluded(path: string): string {
  const file = statSync(path, { throwIfNoEntry: false });
  if (!file?.isFile()) throw new Error(`there is no file ${path}`);
  if (file.size > MAX_BYTES) throw new Error("it is larger than the limit of 64 MiB");
  const bytes = readFileSync(path);
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new Error("it is not UTF-8; save it as UTF-8");
  }
}

function noteProblem(message: string, type: number): void {
  if (type !== ERROR) return;
  errors.push(
    message
      .replace(/^ERROR: '(.*?)' line (\d+):/, (_, name, line) => `${locate(name)}:${line}:`)
      .replace(/\.\nError:(Error: )?/, ": "),
  );
}

function compile(source: string): string | undefined {
  const files = { ResolveInkFilename: locate, LoadInkFileContents: readIncluded };
  const countAllVisits = true;
  const options = new inkjs.CompilerOptions(basename(main), [], countAllVisits, noteProblem, files);
  try {
    return new inkjs.Compiler(source, options).Compile().ToJson() ?? undefined;
  } catch (error) {
    if (errors.length === 0) errors.push(`${main}: the compiler failed: ${error}`);
    return undefined;
  }
}

const source: Buffer[] = [];
for await (const chunk of process.stdin) source.push(chunk);
const compiled = compile(Buffer.concat(source).toString("utf8"));
if (compiled !== undefined && errors.length === 0) {
  process.stdout.write(compiled);
} else {
  const more = errors.length > MAX_ERRORS ? [`and ${errors.length - MAX_ERRORS} more`] : [];
  console.error([...errors.slice(0, MAX_ERRORS), ...more].join("\n"));
  process.exitCode = 1;
}

/** What `mark` does while it is on. */

import { host } from "./host.ts";
import { recorder } from "./mark.ts";
import { pack } from "./packing.ts";
import { kindOf } from "./values.ts";

const MAX_MARKS = 10_000;
const MAX_FRAMES = 5;
const V8_FRAME = /^ +at (?:.*? \(|async )?(.+):(\d+):\d+\)?$/gm;
/** A frame of SpiderMonkey or JavaScriptCore. A path may hold an @, as in `@scope/package`. */
const OTHER_FRAME = /^[^@\n]*@(.+):(\d+):\d+$/gm;
/** The script with which twinstep marks the `Math` functions. It calls `twinstepRecorder`. */
const MATH_MARKS = "twinstep-math.cjs";

Object.defineProperty(globalThis, "twinstepRecorder", { value: recorder, configurable: true });

export interface Mark {
  readonly label: string;
  readonly value: string;
  readonly frames: string[];
}

export function record(marks: Mark[], label: string, value: unknown): void {
  if (marks.length >= MAX_MARKS) return;
  let packed: string;
  try {
    packed = pack(value ?? null);
  } catch {
    packed = pack(kindOf(value)); // A mark must never change what the game does.
  }
  marks.push({ label: String(label), value: packed, frames: callers() });
}

/** Read the callers from the stack's text, which follows source maps where the host uses them. */
function callers(): string[] {
  const stack = new Error().stack ?? "";
  const kit = host.pathOf(import.meta.url)?.replace(/[^/\\]*$/, "");
  const places: string[] = [];
  for (const [, address, line] of stack.matchAll(/^ +at /m.test(stack) ? V8_FRAME : OTHER_FRAME)) {
    const path = host.pathOf(address);
    if (path === null || (kit && path.startsWith(kit)) || path.endsWith(MATH_MARKS)) continue;
    places.push(`${path}:${line}`);
  }
  return places.slice(0, MAX_FRAMES);
}

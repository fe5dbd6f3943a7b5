/** What `mark` does while it is on. */
import { fileURLToPath } from "node:url";
import { pack } from "./packing.js";
import { kindOf } from "./values.js";
const MAX_MARKS = 10_000;
const MAX_FRAMES = 5;
const KIT = fileURLToPath(new URL(".", import.meta.url));
export function record(marks, label, value) {
    if (marks.length >= MAX_MARKS)
        return;
    let packed;
    try {
        packed = pack(value ?? null);
    }
    catch {
        packed = pack(kindOf(value)); // A mark must never change what the game does.
    }
    marks.push({ label: String(label), value: packed, frames: callers() });
}
/** Read from the stack's text, which follows source maps where Node is told to use them. */
function callers() {
    const lines = new Error().stack?.matchAll(/^ +at (?:.*? \(|async )?(.+):(\d+):\d+\)?$/gm) ?? [];
    return [...lines]
        .map(([, file, line]) => `${file.startsWith("file:") ? fileURLToPath(file) : file}:${line}`)
        .filter((place) => !place.startsWith(KIT) && !place.startsWith("node:"))
        .slice(0, MAX_FRAMES);
}

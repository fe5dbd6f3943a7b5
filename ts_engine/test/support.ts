import { strict as assert } from "node:assert";
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";

/** Tests run in the repository's root. */
export const FERRY = readFileSync("golden/stories/ferry.json", "utf8");

const extension = import.meta.url.endsWith(".ts") ? "ts" : "js";

/** Node's arguments for the story adapter. */
export const ADAPTER = ["--input-type=module", "-e", `import "${source("adapter")}";`];

/** Node's arguments for a script that has the kit in scope. */
export function withKit(script: string): string[] {
  const imports = `import { float, OpError, serve, serveFunctions, serveGame } from "${source("kit/index")}";`;
  return ["--input-type=module", "-e", `${imports}\n${script}`];
}

/** Run an engine to the end of its input, and give its replies and its log. */
export function exchange(engine: string[], input: string) {
  const options = { input, encoding: "utf8", maxBuffer: 2 ** 26, timeout: 60_000 } as const;
  const { status, stdout, stderr } = spawnSync(process.execPath, engine, {
    ...options,
    env: { ...process.env, TWINSTEP_ENGINE: "1" },
  });
  assert.equal(status, 0, stderr);
  const lines = stdout.split("\n");
  assert.equal(lines.pop(), "");
  return { replies: lines.map((line) => JSON.parse(line)), log: stderr };
}

/** Like `exchange`, but it numbers the requests, and checks and removes each reply's id. */
export function ask(engine: string[], ...requests: object[]) {
  const input = requests.map((request, id) => `${JSON.stringify({ id, ...request })}\n`).join("");
  const { replies, log } = exchange(engine, input);
  assert.deepEqual(
    replies.map(({ id }) => id),
    [...requests.keys()],
  );
  return { replies: replies.map(({ id: _, ...reply }) => reply), log };
}

/** A story whose node `a` lists these choices, with a variable `v` at 50 and an ending `end`. */
export function storyWith(choices: unknown[], members: object = {}): string {
  return JSON.stringify({
    meta: { start: "a" },
    state: { vars: ["v"], flags: [], items: [] },
    characters: [{ id: "v", affinity: { init: 50 } }],
    dialogue: [
      { id: "end", ending: "0", choices: [{ id: "back", goto: "a" }] },
      { id: "a", ending: "", choices },
    ],
    ...members,
  });
}

function source(module: string): string {
  return new URL(`../src/${module}.${extension}`, import.meta.url).href;
}

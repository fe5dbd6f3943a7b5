import { strict as assert } from "node:assert";
import test from "node:test";
import { ask, withKit } from "./support.ts";

/** A game that adds each choice to the seed and ends at 5. It reuses what `observe` gave. */
function counter(overrides = "", options = ""): string[] {
  return withKit(`
    const seen = { vars: { n: 0 }, offered: ["1", "2"], output: [] };
    serveGame({
      load(program) { if (program === "bad") throw new Error("unreadable"); },
      reset(seed) { seen.vars.n = seed; seen.output.length = 0; },
      observe: () => Object.assign(seen, { ending: seen.vars.n >= 5 ? "done" : "" }),
      choose(id) { seen.vars.n += Number(id); seen.output[0] = typeof id; },
      save: () => JSON.stringify(seen),
      restore(saved) { Object.assign(seen, JSON.parse(saved)); },
      ${overrides}
    }, { name: "test", family: "count/1", ${options} });
  `);
}

const play = (runs: object[], members = {}) => ({ op: "play", steps: true, runs, ...members });
const step = (n: number, ...output: string[]) => ({
  vars: { n },
  offered: n >= 5 ? [] : ["1", "2"],
  output,
});
const REFUSED = { code: "choice_unavailable" };

test("a run takes choices, then picks, and each step is a snapshot", () => {
  const run = { choices: ["1"], picks: [3, 0, 0] };
  const [plain, saved, final] = ask(
    counter(),
    play([run]),
    play([run], { save_restore: true }),
    play([run, { seed: 3 }], { steps: false }),
  ).replies;
  const steps = [step(1), step(2, "string"), step(4, "string"), step(5, "string")];
  const result = { choices: ["1", "2", "1"], ending: "done", steps };
  assert.deepEqual(plain.runs, [result]);
  assert.deepEqual(saved.runs, [result]);
  assert.deepEqual(final.runs, [
    { ...result, steps: steps.slice(-1) },
    { choices: [], ending: null, steps: [step(3)] },
  ]);
});

test("a choice that is not offered, or comes after an ending, is refused", () => {
  const runs = [
    { choices: ["3", "1"], picks: [0] },
    { choices: ["1"], seed: 5 },
  ];
  assert.deepEqual(ask(counter(), play(runs)).replies[0].runs, [
    { choices: [], ending: null, steps: [step(1)], error: REFUSED },
    { choices: [], ending: "done", steps: [step(5)], error: REFUSED },
  ]);
});

test("what a restore forgets shows in the steps, the last one too", () => {
  const request = play([{ choices: ["2"] }], { save_restore: true });
  const [{ runs }] = ask(counter("restore() {}"), request).replies;
  assert.deepEqual(runs[0].steps, [step(1), step(1)]);
});

test("save_restore is listed only with both methods", () => {
  const features = (game: string[]) => ask(game, { op: "hello" }).replies[0].features;
  assert.deepEqual(features(counter()), ["save_restore"]);
  assert.deepEqual(features(counter("restore: undefined")), []);
});

test("a game with buttons gets integer masks until it ends", () => {
  const refused = ["4", "01", "-1", "1.0", "", "1\n"].map((id) => ({ choices: [id] }));
  const [hello, { runs }] = ask(
    counter("", 'buttons: ["left", "right"]'),
    { op: "hello" },
    play([{ choices: ["0"], picks: [7, 6, 1] }, ...refused], { steps: false }),
  ).replies;
  assert.deepEqual(hello.features, ["save_restore", "masks"]);
  assert.deepEqual(hello.buttons, ["left", "right"]);
  const steps = [{ ...step(6, "number"), offered: [] }];
  assert.deepEqual(runs[0], { choices: ["0", "3", "2"], ending: "done", steps });
  for (const run of runs.slice(1)) assert.deepEqual(run.error, REFUSED);
});

test("an exception in load is load_failed", () => {
  assert.deepEqual(ask(counter(), { op: "load", program: "bad" }).replies, [
    { error: { code: "load_failed", message: "unreadable" } },
  ]);
});

test("a faulty game is an engine_error that says what is wrong", () => {
  const faults: [string, RegExp][] = [
    ["observe: () => ({ offerd: [] })", /"offerd"/],
    ["observe: () => ({ offered: [1] })", /offered\[0\] must be a string/],
    ["observe: () => ({ ending: true })", /ending must be a string/],
    ["observe() {}", /observe must return/],
    ["async choose() { throw new Error('later'); }", /later/],
  ];
  for (const [override, message] of faults) {
    const [{ error }] = ask(counter(override), play([{ picks: [0] }])).replies;
    assert.equal(error.code, "engine_error");
    assert.match(error.message, message);
  }
});

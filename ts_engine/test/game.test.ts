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

const SEE = ["observe"];
const execute = (...instructions: unknown[][]) => ({
  op: "execute",
  instructions: [["resume"], ["reset", 1], ...instructions],
});
const answersOf = (game: string[], ...instructions: unknown[][]) =>
  ask(game, execute(...instructions)).replies[0].answers;
const step = (n: number, ...output: string[]) => ({
  vars: Buffer.from([0x81, 0xa1, 0x6e, n]).toString("base64"),
  ...(n < 5 && { offered: ["1", "2"] }),
  output,
  ending: n < 5 ? "" : "done",
});

test("a game takes choices and picks, and each answer is a snapshot", () => {
  const moves = [
    ["take", "1"],
    ["pick", 3],
    ["pick", 0],
    ["pick", 0],
  ];
  const steps = [step(1), step(2, "string"), step(4, "string"), step(5, "string"), null];
  assert.deepEqual(answersOf(counter(), SEE, ...moves.flatMap((move) => [move, SEE])), steps);
});

test("a choice that is not offered, or comes after an ending, stops the engine", () => {
  const ended = [["resume"], ["reset", 5], SEE, ["take", "1"], SEE];
  const answers = answersOf(counter(), SEE, ["take", "3"], SEE, ...ended);
  assert.deepEqual(answers, [step(1), null, step(5), null]);
});

test("what a restore forgets shows in the next answer", () => {
  const moves = [["take", "2"], ["save", 0], ["reset", 1], ["restore", 0], SEE];
  assert.deepEqual(answersOf(counter(), ...moves), [step(3, "string")]);
  assert.deepEqual(answersOf(counter("restore() {}"), ...moves), [step(1)]);
});

test("save_restore is listed only for a game that saves", () => {
  const features = (game: string[]) => ask(game, { op: "hello" }).replies[0].features;
  assert.deepEqual(features(counter()), ["save_restore", "wide_seeds"]);
  assert.deepEqual(features(counter("save: undefined, restore: undefined")), ["wide_seeds"]);
});

test("a game with buttons gets integer masks until it ends", () => {
  const [hello, { answers }] = ask(
    counter("", 'buttons: ["left", "right"]'),
    { op: "hello" },
    execute(["take", "0"], ["take", "3"], ["take", "2"], SEE, ["take", "1"], SEE),
  ).replies;
  assert.deepEqual(hello.features, ["save_restore", "masks", "wide_seeds"]);
  assert.deepEqual(hello.buttons, ["left", "right"]);
  assert.deepEqual(answers, [step(6, "number"), null]);
});

test("a promise of any make is awaited, from a method or a function", () => {
  const later = "(work) => ({ then: (done) => setTimeout(() => done(work()), 1) })";
  const game = counter(`choose: () => (${later})(() => { seen.vars.n += 1; })`);
  assert.deepEqual(answersOf(game, ["take", "1"], SEE), [step(2)]);
  const functions = withKit(`serveFunctions({ f: () => (${later})(() => 7) }, { name: "f" });`);
  const [{ vars }] = answersOf(functions, ["take", '["f",[]]'], SEE);
  assert.equal(Buffer.from(vars, "base64").toString("latin1"), "\x81\xa6result\x07");
});

test("an undefined name in a function is an engine_error, and no throw", () => {
  const functions = withKit(`serveFunctions({ f: () => typo() }, { name: "f" });`);
  const [{ error }] = ask(functions, execute(["take", '["f",[]]'], SEE)).replies;
  assert.equal(error.code, "engine_error");
  assert.match(error.message, /typo is not defined/);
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
    ["*choose() {}", /choose must not be a generator/],
  ];
  for (const [override, message] of faults) {
    const [{ error }] = ask(counter(override), execute(SEE, ["pick", 0])).replies;
    assert.equal(error.code, "engine_error");
    assert.match(error.message, message);
  }
});

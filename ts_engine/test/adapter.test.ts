import { strict as assert } from "node:assert";
import test from "node:test";
import { ADAPTER, ask, FERRY, storyWith } from "./support.ts";

const LOAD = { op: "load", program: FERRY };
const RUN = { choices: ["search"], picks: [0, 4, 9] };
const RESULT = {
  choices: ["search", "pay", "sail"],
  ending: "home",
  canonical: "e_home|Yan=5,mu=100|paid||dock>dock>deck>e_home",
  digest: 1035359414,
  steps: [
    { at: "dock", vars: { "aff.Yan": 5, "aff.mu": 95 }, offered: ["search", "jump"] },
    { at: "dock", vars: { "aff.Yan": 5, "aff.mu": 100, "item.coin": 2 }, offered: ["pay", "jump"] },
    {
      at: "deck",
      vars: { "aff.Yan": 5, "aff.mu": 100, "flag.paid": 1 },
      offered: ["sail", "swim"],
    },
    { at: "e_home", vars: { "aff.Yan": 5, "aff.mu": 100, "flag.paid": 1 }, offered: [] },
  ],
};

test("hello and the simple ops answer as the protocol shows", () => {
  const [hello, digests, draws, , sample] = ask(
    ADAPTER,
    { op: "hello" },
    { op: "digest", texts: ["", "b"] },
    { op: "prng", seed: 1, count: 2 },
    LOAD,
    { op: "sample", strategy: "random", count: 1, seed: 1, max_steps: 1 },
  ).replies;
  assert.deepEqual(hello.ops, ["digest", "prng", "load", "play", "sample", "validate"]);
  assert.deepEqual(hello.features, ["save_restore"]);
  assert.deepEqual(digests, { digests: [2166136261, 3876335077] });
  assert.deepEqual(draws, { draws: [48271, 182605794] });
  assert.deepEqual(sample, { runs: [["jump"]], next_seed: 48271 });
});

test("play gives the protocol's result, also through saves or without steps", () => {
  const [, plain, saved, final] = ask(
    ADAPTER,
    LOAD,
    { op: "play", steps: true, runs: [RUN, RUN] },
    { op: "play", steps: true, runs: [RUN], save_restore: true },
    { op: "play", steps: false, runs: [RUN] },
  ).replies;
  assert.deepEqual(plain.runs, [RESULT, RESULT]);
  assert.deepEqual(saved.runs, [RESULT]);
  assert.deepEqual(final.runs, [{ ...RESULT, steps: RESULT.steps.slice(-1) }]);
});

test("a refusal ends its own run alone", () => {
  const refused = { choices: ["pay", "jump"], picks: [0] };
  const [, { runs }] = ask(ADAPTER, LOAD, {
    op: "play",
    steps: true,
    runs: [refused, RUN],
  }).replies;
  assert.deepEqual(runs[0].error, { code: "choice_unavailable" });
  assert.deepEqual([runs[0].choices, runs[0].steps], [[], RESULT.steps.slice(0, 1)]);
  assert.deepEqual(runs[1], RESULT);
});

test("validate leaves the loaded story as it is", () => {
  const [, valid, invalid, played] = ask(
    ADAPTER,
    LOAD,
    { op: "validate", program: storyWith([]) },
    { op: "validate", program: "{}" },
    { op: "play", steps: true, runs: [RUN] },
  ).replies;
  assert.deepEqual([valid, invalid.error.code, played.runs], [{}, "invalid_story", [RESULT]]);
});

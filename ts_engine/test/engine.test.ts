import { strict as assert } from "node:assert";
import test from "node:test";
import * as engine from "../src/index.ts";
import { FERRY, storyWith } from "./support.ts";

const { canonicalString, digest, loadStory, Minstd, offeredChoices, replay, sample } = engine;
const ferry = loadStory(FERRY);

function paths(story: engine.Story, strategy: engine.Strategy, count: number): string[] {
  return sample(story, strategy, { count }).runs.map((run) => run.join(" "));
}

test("canonical strings and digests are those of the spec", () => {
  const rows: [string[], string, number][] = [
    [[], "dock|Yan=5,mu=95|||dock", 2441007810],
    [["search"], "dock|Yan=5,mu=100||coin|dock>dock", 1660578149],
    [["search", "pay", "sail"], "e_home|Yan=5,mu=100|paid||dock>dock>deck>e_home", 1035359414],
    [["jump", "swim"], "e_wet|Yan=0,mu=95|||dock>deck>e_wet", 4216884545],
  ];
  for (const [choices, canonical, hash] of rows) {
    assert.equal(canonicalString(replay(ferry, choices)), canonical);
    assert.equal(digest(canonical), hash);
  }
  assert.deepEqual(["", "b"].map(digest), [2166136261, 3876335077]);
});

test("the generator gives the draws of the spec and refuses bad seeds", () => {
  const generator = new Minstd(1);
  const draws = Array.from({ length: 10_000 }, () => generator.draw());
  assert.deepEqual(draws.slice(0, 3), [48271, 182605794, 1291394886]);
  assert.equal(draws.at(-1), 399268537);
  assert.equal(new Minstd(2147483646).draw(), 2147483647 - 48271);
  for (const seed of [0, -1, 1.5, 2147483647, Number.NaN]) {
    assert.throws(() => new Minstd(seed), RangeError);
  }
});

test("names sort by byte, and none is special", () => {
  const names = ["10", "2", "B", "__proto__", "a", "a1", "constructor"];
  const set = Object.fromEntries([...names].reverse().map((name) => [name, -1]));
  const story = loadStory(storyWith([{ id: "go", goto: "a", effects: { set } }]));
  assert.equal(canonicalString(replay(story, ["go"])), `a|v=50|${names.join(",")}||a>a`);
});

test("grant assigns, revoke comes last, and a clamp forgets the excess", () => {
  const story = loadStory(
    storyWith([
      {
        id: "up",
        goto: "a",
        effects: { revoke: { x: 0 }, grant: { x: 1, y: 200 }, add: { v: 70 } },
      },
      { id: "down", goto: "a", effects: { add: { v: -1 } }, when: ["item", "y", 200] },
    ]),
  );
  assert.equal(canonicalString(replay(story, ["up", "up", "down"])), "a|v=99||y|a>a>a>a");
});

test("conditions decide what is offered", () => {
  const yes = ["flag", "unset", false];
  const no = ["item", "unset", true];
  const holding = [
    null,
    yes,
    ["aff", "v", ">=", 50],
    ["aff", "v", "<", 101],
    ["aff", "v", "==", 50],
    ["aff", "v", "!=", 51],
    ["and", yes, yes],
    ["or", no, yes],
    ["not", no],
  ];
  const failing = [no, ["aff", "v", "<", 50], ["and", yes, no], ["or", no, no], ["not", yes]];
  const choices = [...holding, ...failing].map((when, n) => ({ id: `${n}`, goto: "a", when }));
  const offered = offeredChoices(engine.initialState(loadStory(storyWith(choices))));
  assert.deepEqual(
    offered.map(({ id }) => Number(id)),
    [...holding.keys()],
  );
});

test("a refusal has the first code that applies and changes nothing", () => {
  const story = loadStory(
    storyWith([
      { id: "leave", goto: "end" },
      { id: "locked", goto: "end", when: ["flag", "f", 1], effects: { add: { v: 1 } } },
    ]),
  );
  const rows: [string[], string, string][] = [
    [["leave"], "back", "story_ended"],
    [["leave"], "other", "story_ended"],
    [[], "back", "unknown_choice"],
    [[], "locked", "choice_unavailable"],
  ];
  for (const [before, id, code] of rows) {
    const state = replay(story, before);
    assert.throws(() => engine.choose(story, state, id), { name: "ChoiceRefused", code });
    assert.deepEqual(state, replay(story, before));
  }
  assert.deepEqual(offeredChoices(replay(story, ["leave"])), []);
});

test("a save restores the whole state", () => {
  const state = replay(ferry, ["search", "pay"]);
  assert.deepEqual(engine.restoreState(ferry, engine.saveState(state)), state);
});

test("the strategies walk the paths of the spec", () => {
  assert.deepEqual(paths(ferry, engine.random, 3), ["jump swim", "search pay swim", "jump swim"]);
  assert.deepEqual(paths(ferry, engine.cover, 3), ["jump swim", "search pay sail", "jump swim"]);
  assert.deepEqual(paths(ferry, engine.greedy, 3), [
    "search pay sail",
    "search pay swim",
    "search pay sail",
  ]);
});

test("a lone candidate costs a draw, the step limit none, and deterministic never draws", () => {
  const loop = loadStory(storyWith([{ id: "x", goto: "a" }]));
  const options = { count: 1, seed: 1, maxSteps: 2 };
  const runs = [["x", "x"]];
  assert.deepEqual(sample(loop, engine.random, options), { runs, nextSeed: 182605794 });
  assert.deepEqual(sample(loop, engine.deterministic, options), { runs, nextSeed: 1 });
  assert.equal(sample(loop, engine.random, { count: 1 }).runs[0].length, 200);
});

test("a caller's own strategy may take any offered choice, and no other", () => {
  const last: engine.Strategy = ({ offered }) => offered[offered.length - 1];
  assert.deepEqual(paths(ferry, last, 1), ["jump swim"]);
  assert.throws(() => paths(ferry, ({ state }) => state.node.choices[1], 1), /offered/);
});

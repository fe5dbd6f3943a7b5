// The game of spec/kit-game.md.

import { float, mark, serveFunctions, serveGame } from "../../../ts_engine/dist/kit/index.js";

const OFFERED = "add marks flood print throw values bytes deep wait end".split(" ");
const VALUES = {
  null: null,
  true: true,
  false: false,
  floats: [float(1), -0, Infinity, -Infinity, NaN],
  single: Math.fround(0.1),
  wide: [2n ** 64n, -(2n ** 63n) - 1n],
  int8: Int8Array.of(-(2 ** 7), 1, 2 ** 7 - 1),
  uint8: Uint8Array.of(0, 1, 2 ** 8 - 1),
  int16: Int16Array.of(-(2 ** 15), 1, 2 ** 15 - 1),
  uint16: Uint16Array.of(0, 1, 2 ** 16 - 1),
  int32: Int32Array.of(-(2 ** 31), 1, 2 ** 31 - 1),
  uint32: Uint32Array.of(0, 1, 2 ** 32 - 1),
  int64: BigInt64Array.of(-(2n ** 63n), 1n, 2n ** 63n - 1n),
  uint64: BigUint64Array.of(0n, 1n, 2n ** 64n - 1n),
  float32: Float32Array.of(0.1, -0),
  float64: Float64Array.of(0.1, -0),
};

const state = {};
const SHOWN = {
  input: () => state.input,
  bytes: () => Uint8Array.from({ length: state.seed - 1 }, (_, i) => i % 256),
  deep: () => Array.from({ length: state.seed }).reduce((nested) => [nested], 0),
  values: () => VALUES,
};

const common = {
  load(program) {
    if (program === "refuse") throw new Error("refused");
    state.program = program;
  },
  reset(seed) {
    Object.assign(state, { seed, total: 0, looks: 0, at: "start" });
  },
  observe() {
    state.looks += 1;
    const { program, seed, total, looks, at } = state;
    if (at === "marks") mark("observe", looks);
    return {
      at,
      vars: { program, seed, total, looks, ...(at in SHOWN && { shown: SHOWN[at]() }) },
      offered: at === "wait" ? [] : OFFERED,
      output: at === "add" ? [program] : [],
      ending: at === "end" ? "done" : null,
    };
  },
};

function restoreTotal(total) {
  Object.assign(state, { total, at: "restored" });
}

const listed = {
  ...common,
  choose(choice) {
    state.at = choice;
    if (choice === "add") state.total += mark("add", 1);
    if (choice === "marks") {
      mark("first", state.total);
      mark("second", [0.5, 1.5]);
    }
    if (choice === "flood") for (let i = 0; i <= 10_000; i++) mark("flood", i);
    if (choice === "print") console.log("a stray line");
    if (choice === "throw") throw new Error(state.program);
  },
  save: () => `é${state.total}`,
  restore: (saved) => restoreTotal(Number(saved.replace("é", ""))),
};

const buttons = {
  ...common,
  choose(mask) {
    state.total += mask;
    state.at = mask ? "add" : "end";
  },
  save: () => Uint8Array.of(0xff, ...new TextEncoder().encode(String(state.total))),
  restore: (saved) => restoreTotal(Number(new TextDecoder().decode(saved.subarray(1)))),
};

const inputs = {
  ...common,
  choose(input) {
    Object.assign(state, { total: state.total + 1, at: "input", input });
  },
  save: () => state,
  restore: (saved) => restoreTotal(saved.total),
};

function fail() {
  throw new Error("thrown");
}

const functions = {
  subtract: (a, b) => a - b,
  echo: (value) => value,
  nothing() {},
  throw: fail,
  refuse: fail,
};

const options = { name: "javascript", version: "1", family: "kit/1" };
switch (process.env.TWINSTEP_KIT_GAME) {
  case "functions":
    serveFunctions(functions, options);
    break;
  case "buttons":
    serveGame(buttons, { ...options, buttons: [..."abcdefghijklmnop"] });
    break;
  case "inputs":
    serveGame(inputs, { ...options, inputs: { title: "anything" } });
    break;
  default:
    serveGame(listed, options);
}

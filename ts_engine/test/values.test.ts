import { strict as assert } from "node:assert";
import test from "node:test";
import { flatten, float } from "../src/kit/values.ts";

test("each type has its own spelling", () => {
  const rows: [unknown, unknown][] = [
    [2 ** 53 - 1, 9007199254740991],
    [-9007199254740991n, -9007199254740991],
    [9007199254740993n, "int:9007199254740993"],
    [-(2n ** 53n), "int:-9007199254740992"],
    [2 ** 53, "f64:4340000000000000"],
    [0.1, "f64:3fb999999999999a"],
    [-0, "f64:8000000000000000"],
    [float(0), "f64:0000000000000000"],
    [-Number.NaN, "f64:7ff8000000000000"],
    [true, "bool:true"],
    [null, "null:"],
    ["null", "null"],
    ["bool:true", "str:bool:true"],
    ["str:", "str:str:"],
  ];
  for (const [value, spelled] of rows) assert.equal(flatten({ value }).value, spelled);
});

test("lists and maps are spread over names of their own", () => {
  const shared = [1];
  const vars = new Map<string, unknown>([
    ["__proto__", [shared, shared]],
    ["a.b", { "c.[\\]": new Map() }],
  ]);
  assert.deepEqual(Object.entries(flatten(vars)), [
    ["__proto__", "list:2"],
    ["__proto__[0]", "list:1"],
    ["__proto__[0][0]", 1],
    ["__proto__[1]", "list:1"],
    ["__proto__[1][0]", 1],
    ["a.b", "map:1"],
    ["a.b.c\\.\\[\\\\]", "map:0"],
  ]);
});

test("anything else is an error that names the variable", () => {
  const cycle: unknown[] = [];
  cycle.push(cycle);
  const values = [new Set(), undefined, new Date(0), "\ud800", () => 0, new Array(1), cycle];
  const badKeys = [new Map([[1, 1]]), { "\udc00": 1 }, { [Symbol("s")]: 1 }];
  for (const hp of [...values, ...badKeys]) assert.throws(() => flatten({ hp }), /variable "hp/);
  assert.throws(() => flatten({ "hp.max": 1, hp: {} }), /variable "hp\.max"/);
  assert.throws(() => flatten({ hp: [], "hp[": 1 }), /variable "hp\["/);
});

import { strict as assert } from "node:assert";
import test from "node:test";
import { runInNewContext } from "node:vm";
import { pack, packVars } from "../src/kit/packing.ts";
import { float } from "../src/kit/values.ts";

const hex = (value: unknown) => Buffer.from(pack(value), "base64").toString("hex");

// The bytes follow from MessagePack's specification and from IEEE 754.
test("each type has its own encoding", () => {
  const shared = [1];
  const rows: [unknown, string][] = [
    [2 ** 53 - 1, "cf001fffffffffffff"],
    [-9007199254740991n, "d3ffe0000000000001"],
    [9007199254740993n, "cf0020000000000001"],
    [-(2n ** 53n), "d3ffe0000000000000"],
    [2 ** 53, "cb4340000000000000"],
    [0.1, "cb3fb999999999999a"],
    [-0, "cb8000000000000000"],
    [float(0), "cb0000000000000000"],
    [true, "c3"],
    [null, "c0"],
    ["null", "a46e756c6c"],
    [Int16Array.of(-2), "d503feff"],
    [Buffer.alloc(40), `c72802${"00".repeat(40)}`],
    [new Map([["__proto__", [shared, shared]]]), "81a95f5f70726f746f5f5f9291019101"],
  ];
  for (const [value, bytes] of rows) assert.equal(hex(value), bytes);
});

test("values of another realm are packed as our own are", () => {
  const source = "({ a: [1], b: new Map([['c', {}]]), d: new Uint8Array(40) })";
  const own = { a: [1], b: new Map([["c", {}]]), d: new Uint8Array(40) };
  assert.equal(packVars(runInNewContext(source)), packVars(own));
  assert.throws(() => packVars(runInNewContext("({ hp: new (class Hero {})() })")), /Hero/);
});

test("anything else is an error that names the variable", () => {
  const cycle: unknown[] = [];
  cycle.push(cycle);
  const values = [new Set(), undefined, new Date(0), "\ud800", () => 0, new Array(1), cycle];
  const badKeys = [
    [1, 1],
    [undefined, 1],
    ["\udc00", 1],
  ].map((entry) => new Map([entry as never]));
  for (const hp of [...values, ...badKeys, { [Symbol("s")]: 1 }]) {
    assert.throws(() => packVars({ hp }), /variable "hp/);
  }
  assert.throws(() => packVars({ a: [0, { b: new Set() }] }), /variable "a\[1\]\.b" is an inst/);
  assert.throws(() => packVars({ "hp.max": 1, hp: {} }), /variable "hp\.max"/);
  assert.throws(() => packVars({ hp: [], "hp[": 1 }), /variable "hp\["/);
});

test("a value that holds more than would be packed is refused", () => {
  for (const bare of [[], [1], new Map(), new Int8Array(2), new Int8Array(99), Buffer.alloc(99)]) {
    const bag = Object.assign(bare, { gold: 3 });
    assert.throws(() => packVars({ bag }), /variable "bag" has the property "gold"/);
  }
  const hidden = Object.defineProperty({ hp: 1 }, "gold", { value: 3 });
  assert.throws(() => packVars({ hidden }), /variable "hidden" has the property "gold"/);
  for (const base of [Array, Map, Float32Array] as (new () => object)[]) {
    const bag = new (class Bag extends base {})();
    assert.throws(() => packVars({ bag }), /variable "bag" is an instance of Bag/);
  }
  assert.throws(() => packVars({ bag: Object.assign([], { [Symbol("gold")]: 3 }) }), /gold/);
  const heir = Object.create(Object.assign(Object.create(null), { gold: 3 }));
  assert.throws(() => packVars({ heir }), /variable "heir"/);
});

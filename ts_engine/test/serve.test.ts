import { strict as assert } from "node:assert";
import test from "node:test";
import { ask, exchange, withKit } from "./support.ts";

const ENGINE = withKit(`
  console.log("while loading");
  setInterval(() => {}, 1000);
  const recurse = () => recurse() + 1;
  serve({ name: "test", family: "test/1" }, {
    echo: ({ text }) => ({ text }),
    print({ text }) { console.log(text); process.stdout.write("raw"); return {}; },
    refuse() { throw new OpError("no", "half \\ud800"); },
    overflow: recurse,
  });
`);

test("hello lists the ops, and the engine exits although a timer runs", () => {
  const ops = ["echo", "print", "refuse", "overflow"];
  assert.deepEqual(ask(ENGINE, { op: "hello" }).replies, [
    { protocol: 1, name: "test", family: "test/1", features: [], ops },
  ]);
});

test("only LF ends a line, and the last line needs none", () => {
  const input = '{"id":1,\r"op":"echo","text":"\u2028\u0085"}\r\n{"id":2,"op":"echo","text":""}';
  assert.deepEqual(exchange(ENGINE, input).replies, [
    { id: 1, text: "\u2028\u0085" },
    { id: 2, text: "" },
  ]);
});

test("megabytes of multibyte text pass whole in both directions", () => {
  const text = "穆😀".repeat(600_000);
  const { replies } = ask(ENGINE, { op: "echo", text }, { op: "echo", text });
  assert.ok(replies.every((reply) => reply.text === text));
});

test("stray prints reach standard error, all of them", () => {
  const text = "x".repeat(1_000_000);
  const { replies, log } = ask(ENGINE, { op: "print", text });
  assert.deepEqual(replies, [{}]);
  assert.ok(log.includes("while loading\n") && log.includes(`${text}\nraw`));
});

test("errors become replies, and the engine carries on", () => {
  const ops = ["constructor", "__proto__", "refuse", "overflow", "echo"];
  const { replies, log } = ask(ENGINE, ...ops.map((op) => ({ op })));
  assert.deepEqual(
    replies.map(({ error }) => error?.code),
    ["unknown_op", "unknown_op", "no", "engine_error", undefined],
  );
  assert.equal(replies[2].error.message, "half \ufffd");
  assert.match(log, /RangeError[\s\S]*at recurse/);
});

test("a line that is no request gets an error", () => {
  const codes = exchange(ENGINE, "{\nnull\n").replies.map(({ error }) => error.code);
  assert.deepEqual(codes, ["bad_request", "bad_request"]);
});

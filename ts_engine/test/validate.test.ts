import { strict as assert } from "node:assert";
import test from "node:test";
import { loadStory, validateStory } from "../src/index.ts";
import { FERRY, storyWith } from "./support.ts";

const CHOICE = "$.dialogue[1].choices[0]";

const choice = (members: object) => storyWith([{ id: "c", goto: "a", ...members }]);
const top = (members: object) => storyWith([], members);
const extra = (json: string) => `{"x":${json},${storyWith([]).slice(1)}`;
const arrays = (depth: number) => "[".repeat(depth) + "]".repeat(depth);
const levels = (count: number): unknown =>
  count > 1 ? ["not", levels(count - 1)] : ["flag", "f", 1];
const found = (text: string) => validateStory(text).map(({ rule, place }) => `${rule} ${place}`);

test("stories at the limits are valid", () => {
  const stories = [
    FERRY,
    extra(arrays(99)),
    extra('[1e999, "\\ud83d\\ude00", "\\\\ud800", "\\"{[,", {"a":{"a":"a"},"b":"a"}]'),
    choice({ when: levels(50) }),
    choice({ id: " \u00a0é", When: 1, effects: { set: { ["n".repeat(128)]: -1e6 }, add: null } }),
    top({ characters: [{ id: "", affinity: 1 }], state: { vars: {}, flags: { a: 0 }, items: [] } }),
    top({ metrics: { coverage_target_permille: null } }),
  ];
  for (const story of stories) assert.deepEqual(found(story), []);
});

const INVALID: [rule: string, place: string, story: string][] = [
  ["json", "$", extra("NaN")],
  ["json", `$.x${"[0]".repeat(99)}`, extra(arrays(100))],
  ["json", `$.x${"[0]".repeat(99)}`, extra(arrays(100_000))],
  ["duplicate-key", "$.x[1].a", extra('[0,{"a":{},"\\u0061":1}]')],
  ["surrogate", "$.x", extra('"\\ud800"')],
  ["surrogate", '$.x["\\udc00"]', extra('{"\\udc00":1}')],
  ["shape", "$", "null"],
  ["shape", "$.meta", top({ meta: [] })],
  ["shape", "$.meta.title", top({ meta: { start: "a", title: 1 } })],
  ["shape", "$.state.items", top({ state: { vars: [], flags: [] } })],
  ["shape", "$.characters[0].affinity", top({ characters: [{ id: "v" }] })],
  ["shape", `${CHOICE}.effects.set`, choice({ effects: { set: [] } })],
  ["number", `${CHOICE}.effects.add.v`, choice({ effects: { add: { v: true } } })],
  ["number", `${CHOICE}.effects.set.f`, choice({ effects: { set: { f: 0.5 } } })],
  ["number", `${CHOICE}.when[2]`, choice({ when: ["item", "i", 1_000_001] })],
  [
    "number",
    "$.metrics.coverage_target_permille",
    top({ metrics: { coverage_target_permille: -1 } }),
  ],
  ["name", `${CHOICE}.effects.revoke[0]`, choice({ effects: { revoke: ["a\n"] } })],
  ["name", `${CHOICE}.effects.grant["a>b"]`, choice({ effects: { grant: { "a>b": 1 } } })],
  ["name", `${CHOICE}.when[1]`, choice({ when: ["flag", "n".repeat(129), 1] })],
  ["choice-id", `${CHOICE}.id`, choice({ id: "" })],
  ["choice-id", `${CHOICE}.id`, choice({ id: "\u009f" })],
  ["duplicate-id", "$.dialogue[1].id", top({ dialogue: [{ id: "a" }, { id: "a" }] })],
  ["reference", `${CHOICE}.goto`, choice({ goto: "constructor" })],
  ["variable", `${CHOICE}.when[1]`, choice({ when: ["aff", "w", "<", 1] })],
  ["variable", "$.state.vars", top({ characters: [] })],
  ["condition", `${CHOICE}.when`, choice({ when: [] })],
  ["condition", `${CHOICE}.when`, choice({ when: ["and", levels(1), levels(1), levels(1)] })],
  ["condition", `${CHOICE}.when[1]`, choice({ when: ["not", null] })],
  ["condition", `${CHOICE}.when[2]`, choice({ when: ["aff", "v", ">", 1] })],
  ["condition", `${CHOICE}.when${"[1]".repeat(50)}`, choice({ when: levels(51) })],
];

for (const [rule, place, story] of INVALID) {
  test(`invalid.${rule} at ${place.slice(0, 60)}`, () => {
    assert.deepEqual(found(story), [`invalid.${rule} ${place}`]);
  });
}

test("loading an invalid story throws with every problem", () => {
  const story = choice({ id: "", goto: "nowhere" });
  assert.deepEqual(found(story), [
    `invalid.choice-id ${CHOICE}.id`,
    `invalid.reference ${CHOICE}.goto`,
  ]);
  assert.throws(() => loadStory(story), { name: "StoryError", problems: validateStory(story) });
});

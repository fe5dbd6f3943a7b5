/** The `invalid.*` rules. An engine that trusts its stories needs none of this. */

import { parseJson } from "./json.ts";
import { inside, type Problem } from "./problems.ts";

const NAME_CHARACTERS = /^[!-~]{1,128}$/;
const SEPARATOR = /[|,=>]/;
const CONTROL_CHARACTER = /\p{Control}/u;
const MAX_NUMBER = 1_000_000;
const MAX_CONDITION_DEPTH = 50;
const COMPARATORS: readonly unknown[] = [">=", "<", "==", "!="];
const CONDITION_LENGTHS = new Map<unknown, number>([
  ["flag", 3],
  ["item", 3],
  ["aff", 4],
  ["and", 3],
  ["or", 3],
  ["not", 2],
]);

type JsonObject = Record<string, unknown>;

/** Parse a story's text and find every problem in it. */
export function checkStory(text: string): { file: unknown; problems: Problem[] } {
  const problems: Problem[] = [];
  const file = parseJson(text, problems);
  if (file !== undefined) new Checker(problems).story(file);
  return { file, problems };
}

/** Each method checks the value at one place. A type guard reports why it gives false. */
class Checker {
  private readonly problems: Problem[];
  private variables = new Set<string>();
  private readonly references: [id: string, place: string][] = [];

  constructor(problems: Problem[]) {
    this.problems = problems;
  }

  story(file: unknown): void {
    if (!this.object(file, "$")) return;
    if (this.object(file.meta, "$.meta")) {
      this.reference(file.meta.start, "$.meta.start");
      if (given(file.meta.title)) this.string(file.meta.title, "$.meta.title");
    }
    if (this.object(file.state, "$.state")) {
      this.variables = this.nameList(file.state.vars, "$.state.vars");
      this.nameList(file.state.flags, "$.state.flags");
      this.nameList(file.state.items, "$.state.items");
    }
    this.characters(file.characters, "$.characters");
    this.dialogue(file.dialogue, "$.dialogue");
    if (given(file.metrics) && this.object(file.metrics, "$.metrics")) {
      const target = file.metrics.coverage_target_permille;
      if (given(target)) this.number(target, "$.metrics.coverage_target_permille", 0, 1000);
    }
  }

  private characters(value: unknown, place: string): void {
    const ids = this.objectsWithIds(value, place, ({ id, affinity }, at) => {
      if (!this.string(id, `${at}.id`) || !this.variables.has(id)) return;
      if (this.object(affinity, `${at}.affinity`)) {
        this.number(affinity.init, `${at}.affinity.init`, 0, 100);
      }
    });
    for (const name of this.variables) {
      if (!ids.has(name)) this.report("variable", "$.state.vars", `${show(name)} has no character`);
    }
  }

  private dialogue(value: unknown, place: string): void {
    const ids = this.objectsWithIds(value, place, (node, at) => this.node(node, at));
    for (const [id, at] of this.references) {
      if (!ids.has(id)) this.report("reference", at, `there is no node ${show(id)}`);
    }
  }

  private node({ id, ending, choices }: JsonObject, place: string): void {
    this.name(id, `${place}.id`);
    if (given(ending)) this.string(ending, `${place}.ending`);
    if (given(choices)) {
      this.objectsWithIds(choices, `${place}.choices`, (choice, at) => this.choice(choice, at));
    }
  }

  private choice({ id, goto, when, effects }: JsonObject, place: string): void {
    if (this.string(id, `${place}.id`) && (id === "" || CONTROL_CHARACTER.test(id))) {
      this.report("choice-id", `${place}.id`, `${show(id)} is empty or has a control character`);
    }
    this.reference(goto, `${place}.goto`);
    if (given(when)) this.condition(when, `${place}.when`, 1);
    if (given(effects)) this.effects(effects, `${place}.effects`);
  }

  private effects(effects: unknown, place: string): void {
    if (!this.object(effects, place)) return;
    for (const kind of ["set", "add", "grant"]) {
      const amounts = effects[kind];
      if (!given(amounts) || !this.object(amounts, `${place}.${kind}`)) continue;
      for (const [name, amount] of Object.entries(amounts)) {
        const at = inside(`${place}.${kind}`, name);
        if (kind === "add") this.variable(name, at, amount, at);
        else this.counter(name, at, amount, at);
      }
    }
    if (given(effects.revoke)) this.nameList(effects.revoke, `${place}.revoke`);
  }

  private condition(value: unknown, place: string, depth: number): void {
    if (depth > MAX_CONDITION_DEPTH) {
      this.report("condition", place, `more than ${MAX_CONDITION_DEPTH} levels deep`);
    } else if (!Array.isArray(value) || !CONDITION_LENGTHS.has(value[0])) {
      this.report("condition", place, "expected an array led by flag, item, aff, and, or or not");
    } else if (value.length !== CONDITION_LENGTHS.get(value[0])) {
      const length = CONDITION_LENGTHS.get(value[0]);
      this.report("condition", place, `expected ${length} elements, found ${value.length}`);
    } else if (value[0] === "flag" || value[0] === "item") {
      this.counter(value[1], `${place}[1]`, value[2], `${place}[2]`);
    } else if (value[0] === "aff") {
      this.variable(value[1], `${place}[1]`, value[3], `${place}[3]`);
      if (!COMPARATORS.includes(value[2])) {
        this.expected("condition", `${place}[2]`, ">=, <, == or !=", value[2]);
      }
    } else {
      for (let index = 1; index < value.length; index++) {
        this.condition(value[index], `${place}[${index}]`, depth + 1);
      }
    }
  }

  /** A variable's name and the number that goes with it. */
  private variable(name: unknown, namePlace: string, value: unknown, valuePlace: string): void {
    if (this.name(name, namePlace) && !this.variables.has(name)) {
      this.report("variable", namePlace, `state.vars does not declare ${show(name)}`);
    }
    this.number(value, valuePlace);
  }

  /** A flag's or an item's name and the number or boolean that goes with it. */
  private counter(name: unknown, namePlace: string, value: unknown, valuePlace: string): void {
    this.name(name, namePlace);
    if (typeof value !== "boolean") this.number(value, valuePlace);
  }

  /** Check each object of an array and that their ids differ. Gives the ids. */
  private objectsWithIds(
    value: unknown,
    place: string,
    check: (element: JsonObject, place: string) => void,
  ): Set<string> {
    const ids = new Set<string>();
    if (!this.array(value, place)) return ids;
    for (const [index, element] of value.entries()) {
      const at = inside(place, index);
      if (!this.object(element, at)) continue;
      check(element, at);
      const { id } = element;
      if (typeof id !== "string") continue;
      if (ids.has(id)) this.report("duplicate-id", `${at}.id`, `${show(id)} is already used`);
      ids.add(id);
    }
    return ids;
  }

  /** Gives the valid names in the list. */
  private nameList(value: unknown, place: string): Set<string> {
    const names = new Set<string>();
    if (Array.isArray(value)) {
      for (const [index, name] of value.entries()) {
        if (this.name(name, inside(place, index))) names.add(name);
      }
    } else if (isObject(value)) {
      for (const name of Object.keys(value)) {
        if (this.name(name, inside(place, name))) names.add(name);
      }
    } else {
      this.expected("shape", place, "an array or object of names", value);
    }
    return names;
  }

  /** A node may be listed after its first mention, so `dialogue` resolves these at its end. */
  private reference(value: unknown, place: string): void {
    if (this.string(value, place)) this.references.push([value, place]);
  }

  private name(value: unknown, place: string): value is string {
    if (!this.string(value, place)) return false;
    if (NAME_CHARACTERS.test(value) && !SEPARATOR.test(value)) return true;
    return this.expected("name", place, "1 to 128 characters from ! to ~, but not | , = >", value);
  }

  private number(value: unknown, place: string, min = -MAX_NUMBER, max = MAX_NUMBER): void {
    if (typeof value !== "number" || !Number.isInteger(value) || value < min || value > max) {
      const rule = value === undefined ? "shape" : "number";
      this.expected(rule, place, `a whole number from ${min} to ${max}`, value);
    }
  }

  private string(value: unknown, place: string): value is string {
    return typeof value === "string" || this.expected("shape", place, "a string", value);
  }

  private array(value: unknown, place: string): value is unknown[] {
    return Array.isArray(value) || this.expected("shape", place, "an array", value);
  }

  private object(value: unknown, place: string): value is JsonObject {
    return isObject(value) || this.expected("shape", place, "an object", value);
  }

  private expected(rule: string, place: string, wanted: string, found: unknown): false {
    this.report(rule, place, `expected ${wanted}, found ${show(found)}`);
    return false;
  }

  private report(rule: string, place: string, message: string): void {
    this.problems.push({ rule: `invalid.${rule}`, place, message });
  }
}

/** Whether an optional member is there: null means the same as absent. */
function given(value: unknown): boolean {
  return value !== undefined && value !== null;
}

function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function show(value: unknown): string {
  if (value === undefined) return "nothing";
  if (Array.isArray(value)) return "an array";
  if (isObject(value)) return "an object";
  if (typeof value !== "string") return String(value);
  return JSON.stringify(value.length > 140 ? `${value.slice(0, 140)}...` : value);
}

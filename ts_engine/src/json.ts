/** Strict JSON: the rules on a story's text that `JSON.parse` does not enforce. */

import { inside, type Problem } from "./problems.ts";

const MAX_DEPTH = 100;
// With the `u` flag a whole pair is one character, so this matches only an unpaired half.
const UNPAIRED_SURROGATE = /\p{Surrogate}/u;

/** An array or object that the scan is inside. */
interface Container {
  /** The keys seen so far, or null in an array. */
  readonly keys: Set<string> | null;
  /** The key or index that the scan is at; null while an object awaits its next key. */
  at: string | number | null;
}

/** Parse a text and add its faults to `problems`. Gives undefined if it is not JSON. */
export function parseJson(text: string, problems: Problem[]): unknown {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    problems.push({ rule: "invalid.json", place: "$", message: (error as Error).message });
    return undefined;
  }
  scan(text, problems);
  return value;
}

/** Find deep nesting, repeated keys and unpaired surrogates in a text that is known to parse. */
function scan(text: string, problems: Problem[]): void {
  const open: Container[] = [];
  const report = (rule: string, message: string) => {
    const place = open.reduce((outer, { at }) => inside(outer, at ?? ""), "$");
    problems.push({ rule, place, message });
  };

  for (let index = 0; index < text.length; index++) {
    const character = text[index];
    if (character === "{" || character === "[") {
      if (open.length === MAX_DEPTH) {
        report("invalid.json", `nested more than ${MAX_DEPTH} deep`);
        return;
      }
      open.push(character === "{" ? { keys: new Set(), at: null } : { keys: null, at: 0 });
    } else if (character === "}" || character === "]") {
      open.pop();
    } else if (character === ",") {
      const container = open.at(-1) as Container;
      container.at = typeof container.at === "number" ? container.at + 1 : null;
    } else if (character === '"') {
      const end = closingQuote(text, index);
      const written = text.slice(index + 1, end);
      const string: string = written.includes("\\") ? JSON.parse(`"${written}"`) : written;
      const container = open.at(-1);
      if (container?.keys && container.at === null) {
        container.at = string;
        if (container.keys.has(string)) report("invalid.duplicate-key", "the key is repeated");
        container.keys.add(string);
      }
      if (UNPAIRED_SURROGATE.test(string)) report("invalid.surrogate", "an unpaired surrogate");
      index = end;
    }
  }
}

function closingQuote(text: string, opening: number): number {
  let index = opening + 1;
  while (text[index] !== '"') index += text[index] === "\\" ? 2 : 1;
  return index;
}

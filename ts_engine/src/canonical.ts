/** The canonical string of a state. */

import type { State } from "./state.ts";

export function canonicalString(state: State): string {
  const vars = sorted(state.vars.keys()).map((name) => `${name}=${state.vars.get(name)}`);
  const flags = sorted(nonZeroNames(state.flags));
  const items = sorted(nonZeroNames(state.items));
  const path = state.path.join(">");
  return [state.node.id, vars.join(","), flags.join(","), items.join(","), path].join("|");
}

function nonZeroNames(values: ReadonlyMap<string, number>): string[] {
  return [...values.keys()].filter((name) => values.get(name) !== 0);
}

function sorted(names: Iterable<string>): string[] {
  // The default order is by UTF-16 code unit, which for names (ASCII) is byte order.
  return [...names].sort();
}

/** The conditions that decide whether a choice is offered. */

export type Comparator = ">=" | "<" | "==" | "!=";

export type Condition =
  | readonly ["flag", string, number | boolean]
  | readonly ["item", string, number | boolean]
  | readonly ["aff", string, Comparator, number]
  | readonly ["and", Condition, Condition]
  | readonly ["or", Condition, Condition]
  | readonly ["not", Condition];

/** The part of the state that a condition reads. */
export interface Values {
  readonly vars: ReadonlyMap<string, number>;
  readonly flags: ReadonlyMap<string, number>;
  readonly items: ReadonlyMap<string, number>;
}

/** The value of a name. A flag or item that was never assigned is 0. */
export function read(values: ReadonlyMap<string, number>, name: string): number {
  return values.get(name) ?? 0;
}

export function holds(condition: Condition, state: Values): boolean {
  switch (condition[0]) {
    case "flag":
      return read(state.flags, condition[1]) === Number(condition[2]);
    case "item":
      return read(state.items, condition[1]) === Number(condition[2]);
    case "aff":
      return compare(read(state.vars, condition[1]), condition[2], condition[3]);
    case "and":
      return holds(condition[1], state) && holds(condition[2], state);
    case "or":
      return holds(condition[1], state) || holds(condition[2], state);
    case "not":
      return !holds(condition[1], state);
  }
}

function compare(value: number, comparator: Comparator, bound: number): boolean {
  switch (comparator) {
    case ">=":
      return value >= bound;
    case "<":
      return value < bound;
    case "==":
      return value === bound;
    case "!=":
      return value !== bound;
  }
}

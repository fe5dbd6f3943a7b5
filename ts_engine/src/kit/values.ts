/** The values that a game may report. Each is carried whole, or refused with its name. */

import { NodeBuffer } from "./base64.ts";
import { host } from "./host.ts";

/** Names and their values. */
export type Vars = object;

const SEPARATELY = "report its elements and its other properties as separate values";
const UNPAIRED_SURROGATE = /\p{Surrogate}/u;
/** Up to this length, listing a typed array's values is the quickest way to see that it has no more. */
const SHORT_ARRAY = 32;

/** Why a value cannot be reported. Each list or map that it passes through adds to `path`. */
export class Unreportable extends TypeError {
  path = "";
}

export class Float {
  readonly value: number;

  constructor(value: number) {
    this.value = value;
  }
}

/** Mark a number as a float, even when it is whole. */
export function float(value: number): Float {
  if (typeof value !== "number") throw new TypeError(`float takes a number, not ${kindOf(value)}`);
  return new Float(value);
}

/** The built-in type of a value, such as "Map", in whichever realm it was made. */
export function tagOf(value: unknown): string {
  return Object.prototype.toString.call(value).slice("[object ".length, -1);
}

export function isTypedArray(value: unknown): value is NodeJS.TypedArray {
  return ArrayBuffer.isView(value) && !(value instanceof DataView);
}

export function isPlainObject(value: unknown): value is Record<string, unknown> {
  if (typeof value !== "object" || value === null) return false;
  const prototype = Object.getPrototypeOf(value);
  if (prototype === Object.prototype || prototype === null) return true;
  return Object.getPrototypeOf(prototype) === null && isBuiltIn(prototype);
}

export function isMap(value: unknown): value is Map<unknown, unknown> {
  return value instanceof Map || tagOf(value) === "Map";
}

const builtIns = new WeakMap<object, boolean>(NodeBuffer ? [[NodeBuffer.prototype, true]] : []);

/** Whether a prototype is the language's own, in any realm, and not that of a class. */
function isBuiltIn(prototype: object): boolean {
  let known = builtIns.get(prototype);
  if (known === undefined) {
    const made = prototype.constructor;
    known = made?.prototype === prototype && /\{\s*\[native code\]\s*\}$/.test(String(made));
    builtIns.set(prototype, known);
  }
  return known;
}

/** Refuse an array, typed array or Map that may hold more than its elements. */
export function refuseExtras(value: unknown[] | NodeJS.TypedArray | Map<unknown, unknown>): void {
  const prototype = Object.getPrototypeOf(value);
  // A subclass may have private fields, which nothing can see.
  if (prototype !== Array.prototype && !(prototype && isBuiltIn(prototype))) {
    throw new Unreportable(`is ${kindOf(value)}; ${SEPARATELY}`);
  }
  const length = Array.isArray(value) || isTypedArray(value) ? value.length : 0;
  const bare =
    length > SHORT_ARRAY && isTypedArray(value) && host.hasOnlyElements
      ? host.hasOnlyElements(value)
      : Object.values(value).length <= length;
  if (!bare || Object.getOwnPropertySymbols(value).length > 0) {
    const name = String(Reflect.ownKeys(value).at(-1));
    throw new Unreportable(`has the property ${JSON.stringify(name)}; ${SEPARATELY}`);
  }
}

/** Whether a value is a string that UTF-8 can hold. */
export function isText(value: unknown): value is string {
  return typeof value === "string" && !UNPAIRED_SURROGATE.test(value);
}

/** Say what a value is, for an error message. */
export function kindOf(value: unknown): string {
  if (value === null || value === undefined) return String(value);
  if (typeof value === "object") return `an instance of ${value.constructor?.name ?? "Object"}`;
  if (typeof value === "string" && !isText(value)) return "a string with an unpaired surrogate";
  return `a ${typeof value}`;
}

export function isMapping(value: unknown): value is object {
  return isPlainObject(value) || isMap(value);
}

function isContainer(value: unknown): value is object {
  return Array.isArray(value) || isMapping(value) || isTypedArray(value);
}

/** Top-level names are not escaped, so `a.b` beside a map `a` could stand for two values. */
export function refuseClashes(vars: object): void {
  const members = isMap(vars) ? (vars as Map<string, unknown>) : new Map(Object.entries(vars));
  for (const name of members.keys()) {
    if (!name.includes(".") && !name.includes("[")) continue;
    for (const { index } of name.matchAll(/[.[]/g)) {
      const prefix = name.slice(0, index);
      if (isContainer(members.get(prefix))) {
        throw new TypeError(`${variable(name)} looks like a part of ${variable(prefix)}`);
      }
    }
  }
}

export function variable(name: string): string {
  return `variable ${JSON.stringify(name)}`;
}

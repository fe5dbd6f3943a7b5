/** Packing a game's values as MessagePack, for the `execute` op. */

import { toBase64 } from "./base64.ts";
import {
  Float,
  isMap,
  isMapping,
  isPlainObject,
  isText,
  isTypedArray,
  kindOf,
  refuseClashes,
  refuseExtras,
  Unreportable,
  type Vars,
  variable,
} from "./values.ts";

const MAX_DEPTH = 200;
const MAX_NAMED_DEPTH = 12;
const MAX_CACHED_KEYS = 10_000;
const WIDE_INTEGER = 0;
const FIXED_EXTENSION_SIZES = [1, 2, 4, 8, 16];
const ARRAY_TYPES: Record<string, number> = {
  Int8Array: 1,
  Uint8Array: 2,
  Uint8ClampedArray: 2,
  Int16Array: 3,
  Uint16Array: 4,
  Int32Array: 5,
  Uint32Array: 6,
  BigInt64Array: 7,
  BigUint64Array: 8,
  Float32Array: 9,
  Float64Array: 10,
};

const utf8 = new TextEncoder();

// One buffer serves every call, since a game reports thousands of values in each frame.
let bytes = new Uint8Array(1 << 16);
let view = new DataView(bytes.buffer);
let end = 0;

/** A key as it is packed, in 32-bit words, since keys repeat in every frame. */
interface Key {
  readonly name: unknown;
  readonly length: number;
  readonly words: number[];
  /** The key that followed it last time, which spares most look-ups. */
  next: Key | null;
}
const keys = new Map<unknown, Key>();
const NO_KEY: Key = { name: Symbol("no key"), length: 0, words: [], next: null };
let lastKey = NO_KEY;

/** A value in base64. */
export function pack(value: unknown): string {
  end = 0;
  write(value, 0);
  return toBase64(bytes.subarray(0, end));
}

export function packVars(vars: Vars): string {
  if (!isMapping(vars)) {
    throw new TypeError(`vars must be a plain object or a Map, not ${kindOf(vars)}`);
  }
  try {
    const packed = pack(vars);
    refuseClashes(vars);
    return packed;
  } catch (error) {
    if (!(error instanceof Unreportable)) throw error;
    throw new TypeError(`${error.path ? variable(error.path.slice(1)) : "vars"} ${error.message}`);
  }
}

function write(value: unknown, depth: number): void {
  reserve(9);
  if (typeof value === "number") {
    if (Number.isSafeInteger(value) && !Object.is(value, -0)) writeInteger(value);
    else writeFloat(value);
  } else if (typeof value === "object" && value !== null) {
    writeObject(value, depth + 1);
  } else if (typeof value === "boolean") bytes[end++] = value ? 0xc3 : 0xc2;
  else if (typeof value === "bigint") writeBigInteger(value);
  else if (value === null) bytes[end++] = 0xc0;
  else writeText(value, "is");
}

function writeObject(value: object, depth: number): void {
  if (isPlainObject(value)) writeProperties(value, depth);
  else if (value instanceof Float) writeFloat(value.value);
  else if (Array.isArray(value)) writeList(value, depth);
  else if (isTypedArray(value) && value[Symbol.toStringTag] in ARRAY_TYPES) {
    refuseExtras(value);
    const elements = new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
    writeExtension(ARRAY_TYPES[value[Symbol.toStringTag]], elements);
  } else if (isMap(value)) writeMap(value, depth);
  else throw new Unreportable(`is ${kindOf(value)}, which cannot be compared`);
}

function writeProperties(value: Record<string, unknown>, depth: number): void {
  refuseDepth(depth);
  if (Object.getOwnPropertySymbols(value).length > 0) {
    throw new Unreportable("has a key that is a symbol, which cannot be compared");
  }
  let own = Object.getOwnPropertyNames(value).length;
  writeLength(0x80, 16, 0xde, own);
  for (const name in value) {
    // Inherited names come last, so only the last name can show that one has been taken for own.
    if (own === 0 || (own === 1 && !Object.hasOwn(value, name))) break;
    own--;
    writeKey(name);
    const member = value[name];
    if (typeof member === "number" && !Number.isInteger(member)) writeFloat(member);
    else writePart(member, name, depth);
  }
  if (own > 0) {
    const listed = Object.keys(value);
    const hidden = Object.getOwnPropertyNames(value).find((name) => !listed.includes(name));
    throw new Unreportable(`has the property ${JSON.stringify(hidden)}, which is not enumerable`);
  }
}

function writeList(value: unknown[], depth: number): void {
  refuseDepth(depth);
  refuseExtras(value);
  writeLength(0x90, 16, 0xdc, value.length);
  for (let index = 0; index < value.length; index++) writePart(value[index], index, depth);
}

function writeMap(value: Map<unknown, unknown>, depth: number): void {
  refuseDepth(depth);
  refuseExtras(value);
  writeLength(0x80, 16, 0xde, value.size);
  for (const [name, member] of value) {
    writeKey(name);
    writePart(member, name as string, depth);
  }
}

/** Write a member or an element, and put its key or index in the path of any refusal. */
function writePart(value: unknown, place: string | number, depth: number): void {
  try {
    write(value, depth);
  } catch (error) {
    if (error instanceof Unreportable) {
      error.path = (typeof place === "number" ? `[${place}]` : `.${place}`) + error.path;
      if (depth > MAX_NAMED_DEPTH) error.path = "…";
    }
    throw error;
  }
}

function refuseDepth(depth: number): void {
  if (depth > MAX_DEPTH) {
    throw new Unreportable(`contains itself, or is nested more than ${MAX_DEPTH} deep`);
  }
}

function writeFloat(value: number): void {
  view.setUint8(end, 0xcb);
  view.setFloat64(end + 1, value);
  end += 9;
}

function writeInteger(value: number): void {
  if (value >= -32 && value < 128) bytes[end++] = value;
  else if (value < -(2 ** 31) || value >= 2 ** 32) writeBigInteger(BigInt(value));
  else {
    const span = value < 0 ? -2 * value - 1 : value;
    const power = span < 2 ** 8 ? 0 : span < 2 ** 16 ? 1 : 2;
    bytes[end++] = (value < 0 ? 0xd0 : 0xcc) + power;
    for (let shift = 8 * (2 ** power - 1); shift >= 0; shift -= 8) bytes[end++] = value >> shift;
  }
}

function writeBigInteger(value: bigint): void {
  if (value >= -(2n ** 31n) && value < 2n ** 32n) writeInteger(Number(value));
  else if (value < -(2n ** 63n) || value >= 2n ** 64n) {
    writeExtension(WIDE_INTEGER, utf8.encode(String(value)));
  } else {
    bytes[end] = value < 0n ? 0xd3 : 0xcf;
    view.setBigUint64(end + 1, BigInt.asUintN(64, value));
    end += 9;
  }
}

function writeText(value: unknown, verb: string): void {
  if (!isText(value)) throw new Unreportable(`${verb} ${kindOf(value)}, which cannot be compared`);
  reserve(5 + 3 * value.length);
  if (writeShortAscii(value)) return;
  // The text goes after the longest header, and moves up once its length is known.
  const start = end + 5;
  const length = utf8.encodeInto(value, bytes.subarray(start)).written;
  if (length >= 32 && length < 256) writeUint16(0xd900 + length);
  else writeLength(0xa0, 32, 0xda, length);
  bytes.copyWithin(end, start, start + length);
  end += length;
}

/** Write a text if it is short and all ASCII, as most are. This is quicker than the encoder. */
function writeShortAscii(text: string): boolean {
  if (text.length >= 32) return false;
  for (let index = 0; index < text.length; index++) {
    const code = text.charCodeAt(index);
    if (code >= 0x80) return false;
    bytes[end + 1 + index] = code;
  }
  bytes[end] = 0xa0 + text.length;
  end += 1 + text.length;
  return true;
}

function writeUint16(value: number): void {
  view.setUint16(end, value);
  end += 2;
}

/** Leaves room for a float after the key. */
function writeKey(name: unknown): void {
  let key = lastKey.next;
  if (key === null || key.name !== name) {
    key = keys.get(name) ?? newKey(name);
    lastKey.next = key;
  }
  lastKey = key;
  const { words, length } = key;
  if (end + length + 12 > view.byteLength) reserve(length + 12);
  for (let index = 0; index < words.length; index++)
    view.setInt32(end + 4 * index, words[index], true);
  end += length;
}

function newKey(name: unknown): Key {
  const start = end;
  writeText(name, "has a key that is");
  reserve(4);
  const length = end - start;
  const words = Array.from({ length: Math.ceil(length / 4) }, (_, index) =>
    view.getInt32(start + 4 * index, true),
  );
  end = start;
  if (keys.size >= MAX_CACHED_KEYS) {
    for (const key of keys.values()) key.next = null;
    keys.clear();
  }
  const key = { name, length, words, next: null };
  keys.set(name, key);
  return key;
}

/** `short` holds a length below `limit` in itself. `long` takes 16 bits, and the code after it 32. */
function writeLength(short: number, limit: number, long: number, length: number): void {
  if (length < limit) bytes[end++] = short + length;
  else {
    bytes[end++] = length < 2 ** 16 ? long : long + 1;
    if (length >= 2 ** 16) writeUint16(length >>> 16);
    writeUint16(length & 0xffff);
  }
}

function writeExtension(type: number, data: Uint8Array): void {
  reserve(6 + data.length);
  const fixed = FIXED_EXTENSION_SIZES.indexOf(data.length);
  if (fixed >= 0) bytes[end++] = 0xd4 + fixed;
  else if (data.length < 256) writeUint16(0xc700 + data.length);
  else writeLength(0, 0, 0xc8, data.length);
  bytes[end++] = type;
  bytes.set(data, end);
  end += data.length;
}

function reserve(count: number): void {
  if (end + count <= bytes.length) return;
  const larger = new Uint8Array(2 * (end + count));
  larger.set(bytes.subarray(0, end));
  bytes = larger;
  view = new DataView(bytes.buffer);
}

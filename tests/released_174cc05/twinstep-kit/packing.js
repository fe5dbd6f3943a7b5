/** Packing a game's values as MessagePack, for the `execute` op. */
import { Float, flatten, isMapping, isPlainObject, isText, isTypedArray, kindOf, refuseClashes, } from "./values.js";
const MAX_DEPTH = 200;
const MAX_CACHED_KEYS = 10_000;
const WIDE_INTEGER = 0;
const ARRAY_TYPES = {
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
// One buffer serves every call, since a game reports thousands of values in each frame.
let bytes = Buffer.alloc(1 << 16);
let view = new DataView(bytes.buffer);
let end = 0;
const keys = new Map();
const NO_KEY = { name: undefined, length: 0, words: [], next: null };
let lastKey = NO_KEY;
/** A value in base64. */
export function pack(value) {
    end = 0;
    write(value, 0);
    return bytes.toString("base64", 0, end);
}
export function packVars(vars) {
    try {
        if (!isMapping(vars))
            throw new TypeError();
        refuseClashes(vars);
        return pack(vars);
    }
    catch (error) {
        flatten(vars); // Slower, but its error names the variable.
        throw error;
    }
}
function write(value, depth) {
    reserve(9);
    if (typeof value === "number") {
        if (Number.isSafeInteger(value) && !Object.is(value, -0))
            writeInteger(value);
        else
            writeFloat(value);
    }
    else if (typeof value === "object" && value !== null) {
        writeObject(value, depth + 1);
    }
    else if (typeof value === "boolean")
        bytes[end++] = value ? 0xc3 : 0xc2;
    else if (typeof value === "bigint")
        writeBigInteger(value);
    else if (value === null)
        bytes[end++] = 0xc0;
    else
        writeText(value);
}
function writeObject(value, depth) {
    if (depth > MAX_DEPTH)
        throw new TypeError(`a value is nested more than ${MAX_DEPTH} deep`);
    if (isPlainObject(value)) {
        if (Object.getOwnPropertySymbols(value).length > 0)
            throw new TypeError("a key is a symbol");
        let own = Object.keys(value).length;
        writeLength(0x80, 16, 0xde, own);
        for (const name in value) {
            if (own-- === 0)
                break; // Inherited names come last, and counting is quicker than asking.
            writeKey(name);
            const member = value[name];
            if (typeof member === "number" && !Number.isInteger(member))
                writeFloat(member);
            else
                write(member, depth);
        }
    }
    else if (value instanceof Float) {
        writeFloat(value.value);
    }
    else if (Array.isArray(value)) {
        writeLength(0x90, 16, 0xdc, value.length);
        for (const element of value)
            write(element, depth);
    }
    else if (value instanceof Map) {
        writeLength(0x80, 16, 0xde, value.size);
        for (const [name, member] of value) {
            writeKey(name);
            write(member, depth);
        }
    }
    else if (isTypedArray(value) && value[Symbol.toStringTag] in ARRAY_TYPES) {
        const elements = new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
        writeExtension(ARRAY_TYPES[value[Symbol.toStringTag]], elements);
    }
    else {
        throw new TypeError(`cannot report ${kindOf(value)}`);
    }
}
function writeFloat(value) {
    view.setUint8(end, 0xcb);
    view.setFloat64(end + 1, value);
    end += 9;
}
function writeInteger(value) {
    if (value >= -32 && value < 128)
        bytes[end++] = value;
    else if (value < -(2 ** 31) || value >= 2 ** 32)
        writeBigInteger(BigInt(value));
    else {
        const span = value < 0 ? -2 * value - 1 : value;
        const power = span < 2 ** 8 ? 0 : span < 2 ** 16 ? 1 : 2;
        bytes[end++] = (value < 0 ? 0xd0 : 0xcc) + power;
        for (let shift = 8 * (2 ** power - 1); shift >= 0; shift -= 8)
            bytes[end++] = value >> shift;
    }
}
function writeBigInteger(value) {
    if (value >= -(2n ** 31n) && value < 2n ** 32n)
        writeInteger(Number(value));
    else if (value < -(2n ** 63n) || value >= 2n ** 64n) {
        writeExtension(WIDE_INTEGER, Buffer.from(String(value)));
    }
    else {
        bytes[end] = value < 0n ? 0xd3 : 0xcf;
        view.setBigUint64(end + 1, BigInt.asUintN(64, value));
        end += 9;
    }
}
function writeText(value) {
    if (!isText(value))
        throw new TypeError(`cannot report ${kindOf(value)}`);
    const length = Buffer.byteLength(value);
    reserve(5 + length);
    if (length >= 32 && length < 256)
        end = bytes.writeUInt16BE(0xd900 + length, end);
    else
        writeLength(0xa0, 32, 0xda, length);
    end += bytes.write(value, end);
}
/** Leaves room for a float after the key. */
function writeKey(name) {
    let key = lastKey.next;
    if (key === null || key.name !== name) {
        key = keys.get(name) ?? newKey(name);
        lastKey.next = key;
    }
    lastKey = key;
    const { words, length } = key;
    if (end + length + 12 > view.byteLength)
        reserve(length + 12);
    for (let index = 0; index < words.length; index++)
        view.setInt32(end + 4 * index, words[index], true);
    end += length;
}
function newKey(name) {
    const start = end;
    writeText(name);
    reserve(4);
    const length = end - start;
    const words = Array.from({ length: Math.ceil(length / 4) }, (_, index) => view.getInt32(start + 4 * index, true));
    end = start;
    if (keys.size >= MAX_CACHED_KEYS) {
        for (const key of keys.values())
            key.next = null;
        keys.clear();
    }
    const key = { name, length, words, next: null };
    keys.set(name, key);
    return key;
}
/** `short` holds a length below `limit` in itself. `long` takes 16 bits, and the code after it 32. */
function writeLength(short, limit, long, length) {
    if (length < limit)
        bytes[end++] = short + length;
    else {
        bytes[end++] = length < 2 ** 16 ? long : long + 1;
        end = bytes.writeUIntBE(length, end, length < 2 ** 16 ? 2 : 4);
    }
}
function writeExtension(type, data) {
    reserve(6 + data.length);
    if (data.length < 256)
        end = bytes.writeUInt16BE(0xc700 + data.length, end);
    else
        writeLength(0, 0, 0xc8, data.length);
    bytes[end++] = type;
    bytes.set(data, end);
    end += data.length;
}
function reserve(count) {
    if (end + count <= bytes.length)
        return;
    const larger = Buffer.alloc(2 * (end + count));
    bytes.copy(larger, 0, 0, end);
    bytes = larger;
    view = new DataView(bytes.buffer);
}

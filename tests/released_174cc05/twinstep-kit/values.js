/** The values that a game may report, and how the `play` op spells them. */
const TAGGED = /^(int|f64|bool|null|list|map|str):/;
const UNPAIRED_SURROGATE = /\p{Surrogate}/u;
const NAN_BITS = "7ff8000000000000";
const bits = new DataView(new ArrayBuffer(8));
export class Float {
    value;
    constructor(value) {
        this.value = value;
    }
}
/** Mark a number as a float, even when it is whole. */
export function float(value) {
    if (typeof value !== "number")
        throw new TypeError(`float takes a number, not ${kindOf(value)}`);
    return new Float(value);
}
/** Spell each value, and give each element of a list or map a name of its own. */
export function flatten(vars) {
    // No prototype, so that `__proto__` is a name like any other.
    const flat = Object.create(null);
    const ancestors = new Set();
    function add(name, value) {
        if (isTypedArray(value)) {
            const floats = value instanceof Float32Array || value instanceof Float64Array;
            add(name, floats ? Array.from(value, float) : [...value]);
            return;
        }
        if (!isContainer(value)) {
            flat[name] = spell(name, value);
            return;
        }
        if (ancestors.has(value))
            throw new TypeError(`${variable(name)} contains itself`);
        ancestors.add(value);
        if (Array.isArray(value)) {
            flat[name] = `list:${value.length}`;
            for (const [index, element] of value.entries())
                add(`${name}[${index}]`, element);
        }
        else {
            const members = membersOf(value, name);
            flat[name] = `map:${members.length}`;
            for (const [key, member] of members)
                add(`${name}.${key.replace(/[.[\\]/g, "\\$&")}`, member);
        }
        ancestors.delete(value);
    }
    if (!isMapping(vars)) {
        throw new TypeError(`vars must be a plain object or a Map, not ${kindOf(vars)}`);
    }
    const members = membersOf(vars, null);
    refuseClashes(vars);
    for (const [name, value] of members)
        add(name, value);
    return flat;
}
export function isTypedArray(value) {
    return ArrayBuffer.isView(value) && !(value instanceof DataView);
}
export function isPlainObject(value) {
    if (typeof value !== "object" || value === null)
        return false;
    const prototype = Object.getPrototypeOf(value);
    return prototype === Object.prototype || prototype === null;
}
/** Whether a value is a string that UTF-8 can hold. */
export function isText(value) {
    return typeof value === "string" && !UNPAIRED_SURROGATE.test(value);
}
/** Say what a value is, for an error message. */
export function kindOf(value) {
    if (value === null || value === undefined)
        return String(value);
    if (typeof value === "object")
        return `an instance of ${value.constructor?.name ?? "Object"}`;
    if (typeof value === "string" && !isText(value))
        return "a string with an unpaired surrogate";
    return `a ${typeof value}`;
}
function spell(name, value) {
    if (typeof value === "number") {
        return Number.isSafeInteger(value) && !Object.is(value, -0) ? value : spellFloat(value);
    }
    if (typeof value === "bigint") {
        return Number.isSafeInteger(Number(value)) ? Number(value) : `int:${value}`;
    }
    if (value instanceof Float)
        return spellFloat(value.value);
    if (typeof value === "boolean")
        return `bool:${value}`;
    if (value === null)
        return "null:";
    if (isText(value))
        return TAGGED.test(value) ? `str:${value}` : value;
    throw new TypeError(`${variable(name)} is ${kindOf(value)}, which cannot be compared`);
}
function spellFloat(value) {
    if (Number.isNaN(value))
        return `f64:${NAN_BITS}`;
    bits.setFloat64(0, value);
    return `f64:${bits.getBigUint64(0).toString(16).padStart(16, "0")}`;
}
export function isMapping(value) {
    return value instanceof Map || isPlainObject(value);
}
function isContainer(value) {
    return Array.isArray(value) || isMapping(value) || isTypedArray(value);
}
/** The members of the variable `name`, or of `vars` itself when that is null. */
function membersOf(mapping, name) {
    const isMap = mapping instanceof Map;
    const members = isMap ? [...mapping] : Object.entries(mapping);
    // `Object.entries` skips symbol keys, whose values would then go uncompared.
    const symbols = isMap ? [] : Object.getOwnPropertySymbols(mapping);
    for (const key of [...members.map(([first]) => first), ...symbols]) {
        if (!isText(key)) {
            const owner = name === null ? "vars" : variable(name);
            throw new TypeError(`${owner} has a key that is ${kindOf(key)}`);
        }
    }
    return members;
}
/** Top-level names are not escaped, so `a.b` beside a map `a` could stand for two values. */
export function refuseClashes(vars) {
    const members = vars instanceof Map ? vars : new Map(Object.entries(vars));
    for (const name of members.keys()) {
        if (!name.includes(".") && !name.includes("["))
            continue;
        for (const { index } of name.matchAll(/[.[]/g)) {
            const prefix = name.slice(0, index);
            if (isContainer(members.get(prefix))) {
                throw new TypeError(`${variable(name)} looks like a part of ${variable(prefix)}`);
            }
        }
    }
}
function variable(name) {
    return `variable ${JSON.stringify(name)}`;
}

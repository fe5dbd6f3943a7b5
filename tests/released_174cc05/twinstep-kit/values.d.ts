/** The values that a game may report, and how the `play` op spells them. */
/** Names and their values. */
export type Vars = object;
export type FlatVars = Record<string, string | number>;
export declare class Float {
    readonly value: number;
    constructor(value: number);
}
/** Mark a number as a float, even when it is whole. */
export declare function float(value: number): Float;
/** Spell each value, and give each element of a list or map a name of its own. */
export declare function flatten(vars: Vars): FlatVars;
export declare function isTypedArray(value: unknown): value is NodeJS.TypedArray;
export declare function isPlainObject(value: unknown): value is Record<string, unknown>;
/** Whether a value is a string that UTF-8 can hold. */
export declare function isText(value: unknown): value is string;
/** Say what a value is, for an error message. */
export declare function kindOf(value: unknown): string;
export declare function isMapping(value: unknown): value is object;
/** Top-level names are not escaped, so `a.b` beside a map `a` could stand for two values. */
export declare function refuseClashes(vars: object): void;

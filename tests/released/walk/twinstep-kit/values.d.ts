/** How a game's values travel, so that JSON cannot alter them and no two types look alike. */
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
export declare function isPlainObject(value: unknown): value is Record<string, unknown>;
/** Whether a value is a string that UTF-8 can hold. */
export declare function isText(value: unknown): value is string;
/** Say what a value is, for an error message. */
export declare function kindOf(value: unknown): string;

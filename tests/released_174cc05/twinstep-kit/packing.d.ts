/** Packing a game's values as MessagePack, for the `execute` op. */
import { type Vars } from "./values.ts";
/** A value in base64. */
export declare function pack(value: unknown): string;
export declare function packVars(vars: Vars): string;

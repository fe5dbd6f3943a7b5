/** Serve a game object, or plain functions. */
import { type Game } from "./driver.ts";
export interface GameOptions {
    readonly name: string;
    readonly family: string;
    readonly version?: string;
    readonly buttons?: readonly string[];
    /** The JSON Schema of one step's input. */
    readonly inputs?: object;
}
/** Answer requests with this game until the input ends, then end the process. */
export declare function serveGame<Saved>(game: Game<string, Saved>, options: GameOptions & {
    readonly buttons?: undefined;
    readonly inputs?: undefined;
}): void;
export declare function serveGame<Saved>(game: Game<number, Saved>, options: GameOptions & {
    readonly buttons: readonly string[];
}): void;
export declare function serveGame<Input, Saved>(game: Game<Input, Saved>, options: GameOptions & {
    readonly inputs: object;
}): void;
/** Serve the functions, by the names that the program declares. Each step is one call. */
export declare function serveFunctions(functions: Readonly<Record<string, (...values: never[]) => unknown>>, options: {
    readonly name: string;
    readonly version?: string;
}): void;

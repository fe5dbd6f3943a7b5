/** Serve a game object: the kit does the picks, refusals and steps. */
import { type Vars } from "./values.ts";
/** A game's choices are ids, or with `buttons` integer masks. No method may be async. */
export interface Game<Choice = string, Saved = unknown> {
    load(program: string): void;
    reset(seed: number): void;
    observe(): Observation;
    choose(choice: Choice): void;
    save?(): Saved;
    restore?(saved: Saved): void;
}
export interface Observation {
    readonly at?: string | null;
    readonly vars?: Vars | null;
    readonly offered?: readonly string[] | null;
    readonly output?: readonly string[] | null;
    readonly ending?: string | null;
}
export interface GameOptions {
    readonly name: string;
    readonly family: string;
    readonly version?: string;
    readonly buttons?: readonly string[];
}
export interface Run {
    readonly choices?: readonly string[];
    readonly picks?: readonly number[];
    readonly seed?: number;
}
export interface PlayRequest {
    readonly runs: readonly Run[];
    readonly steps: boolean;
    readonly save_restore?: boolean;
}
/** Answer `load` and `play` with this game until the input ends, then end the process. */
export declare function serveGame<Saved>(game: Game<string, Saved>, options: GameOptions & {
    readonly buttons?: undefined;
}): void;
export declare function serveGame<Saved>(game: Game<number, Saved>, options: GameOptions & {
    readonly buttons: readonly string[];
}): void;

/** Calling a game's methods for the `load`, `execute` and `play` ops. */
import { type Vars } from "./values.ts";
/** A game's choices are ids, masks with `buttons`, or values with `inputs`. Any method may be async. */
export interface Game<Choice = string, Saved = unknown> {
    load(program: string): unknown;
    reset(seed: number): unknown;
    observe(): Observation | Promise<Observation>;
    choose(choice: Choice): unknown;
    save?(): Saved | Promise<Saved>;
    restore?(saved: Saved): unknown;
}
export interface Observation {
    readonly at?: string | null;
    readonly vars?: Vars | null;
    readonly offered?: readonly string[] | null;
    readonly output?: readonly string[] | null;
    readonly ending?: string | null;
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
type Exported = {
    text: string;
} | {
    bytes: string;
    buffer: boolean;
};
type Instruction = ["resume" | "observe"] | ["take", string] | ["reset" | "pick" | "save" | "restore" | "export", number] | ["import", number, Exported];
export declare class Driver {
    private readonly game;
    private readonly listed;
    private readonly masks;
    private readonly slots;
    /** The last observation, until the state changes. */
    private seen;
    private stopped;
    private marks;
    constructor(game: Game<unknown>, listed: boolean, masks: number);
    load(request: {
        program: string;
    }): Promise<object>;
    execute(request: {
        instructions: Instruction[];
        marks?: boolean;
    }): Promise<object>;
    private perform;
    private take;
    private picked;
    private save;
    private see;
    /** For callers that predate `execute`. The harness does not use it. */
    play(request: PlayRequest): Promise<object>;
    private playRun;
}
export {};

/** The serving loop: one JSON request on each line of input, one reply on each line of output. */
export interface Hello {
    readonly name: string;
    readonly family: string;
    readonly version?: string;
    readonly features?: readonly string[];
    readonly buttons?: readonly string[];
    readonly inputs?: object;
    readonly functions?: readonly string[];
}
/** Gives the reply to a request, less its `id`. `never` lets each declare its own request type. */
export type Handler = (request: never) => object | Promise<object>;
/** Thrown by a handler to reply with an error. */
export declare class OpError extends Error {
    readonly name = "OpError";
    readonly code: string;
    constructor(code: string, message: string);
}
/** Answer requests until the input ends, then end the process. */
export declare function serve(hello: Hello, handlers: Readonly<Record<string, Handler>>): void;
export declare function messageOf(error: unknown): string;

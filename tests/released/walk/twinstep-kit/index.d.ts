/**
 * The twinstep adapter kit: it speaks the engine protocol for a game or engine of any family.
 *
 * Import it before your own modules. From then on, prints go to standard error.
 */
export type { Game, GameOptions, Observation, PlayRequest, Run } from "./game.ts";
export { serveGame } from "./game.ts";
export { type Handler, type Hello, OpError, serve } from "./serve.ts";
export { type Float, float, type Vars } from "./values.ts";

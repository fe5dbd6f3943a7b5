/**
 * The twinstep adapter kit: it speaks the engine protocol for a game or engine of any family.
 *
 * Import it before your own modules. From then on, in an engine that twinstep started, prints go to
 * standard error.
 */

export type { Game, Observation } from "./driver.ts";
export { type GameOptions, serveFunctions, serveGame } from "./game.ts";
export { mark } from "./mark.ts";
export { type Handler, type Hello, OpError, type PlayRequest, type Run, serve } from "./serve.ts";
export { type Float, float, type Vars } from "./values.ts";

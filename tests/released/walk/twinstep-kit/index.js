/**
 * The twinstep adapter kit: it speaks the engine protocol for a game or engine of any family.
 *
 * Import it before your own modules. From then on, prints go to standard error.
 */
export { serveGame } from "./game.js";
export { OpError, serve } from "./serve.js";
export { float } from "./values.js";

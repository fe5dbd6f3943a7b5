/**
 * The twinstep adapter kit: it speaks the engine protocol for a game or engine of any family.
 *
 * Import it before your own modules. From then on, in an engine that twinstep started, prints go to
 * standard error.
 */
export { serveFunctions, serveGame } from "./game.js";
export { mark } from "./mark.js";
export { OpError, serve } from "./serve.js";
export { float } from "./values.js";

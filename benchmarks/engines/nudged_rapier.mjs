// The Rapier game with one body nudged whenever `jump` is held after frame 100.

import { BUTTONS, newGame } from "../../examples/rapier/game.mjs";
import { serveGame } from "../../examples/rapier/twinstep-kit/index.js";

const game = await newGame("0.14");
const choose = game.choose.bind(game);
game.choose = (mask) => {
  if (game.frame >= 100 && mask & 4) game.bodies[7].applyImpulse({ x: 0.001, y: 0 }, true);
  choose(mask);
};
serveGame(game, { name: "nudged", family: "rapier-box/1", buttons: BUTTONS });

// The Rapier game with a bug that needs `jump` held for ten frames, from frame 3,001 on.

import { BUTTONS, newGame } from "../../examples/rapier/game.mjs";
import { serveGame } from "../../examples/rapier/twinstep-kit/index.js";

const game = await newGame("0.14");
const choose = game.choose.bind(game);
let held = 0;
game.choose = (mask) => {
  held = mask & 4 ? (game.frame ? held : 0) + 1 : 0;
  choose(mask);
  if (game.frame > 3000 && held >= 10) game.bodies[0].setAngvel(1, true);
};
serveGame(game, { name: "late", family: "rapier-box/1", buttons: BUTTONS });

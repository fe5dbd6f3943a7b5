import { BUTTONS, newGame } from "./game.mjs";
import { serveGame } from "./twinstep-kit/index.js";

const version = process.argv[2];
const options = { name: "rapier", version, family: "rapier-box/1", buttons: BUTTONS };
serveGame(await newGame(version), options);

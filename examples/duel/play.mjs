/** Play a replay as the web game does, and write its log: play.mjs REPLAY LOG */

import { openSync, readFileSync, writeSync } from "node:fs";
import { Duel } from "./duel.mjs";

const replay = JSON.parse(readFileSync(process.argv[2]));
const game = new Duel(JSON.parse(readFileSync("rules.json")), replay.seed);
const log = openSync(process.argv[3], "w");
const write = (step) => writeSync(log, `${JSON.stringify({ step, ...game.state() })}\n`);
write(0);
replay.choices.forEach((order, index) => {
  game.step(order);
  write(index + 1);
});

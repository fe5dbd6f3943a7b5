// The Rapier game with no harness: node bare_rapier.mjs PROGRAM RUNS.json

import { readFileSync } from "node:fs";
import { newGame } from "../../examples/rapier/game.mjs";

const [program, runs] = process.argv.slice(2).map((path) => readFileSync(path, "utf8"));
const game = await newGame("0.14");
game.load(program);
for (const { seed, picks } of JSON.parse(runs)) {
  game.reset(seed);
  game.observe();
  for (const pick of picks) {
    game.choose(pick % 8);
    game.observe();
  }
}

import { Dice } from "./dice.mjs";
import { serveGame } from "./twinstep-kit/index.js";

const adapter = {
  load(program) {
    this.rules = JSON.parse(program);
  },
  reset(seed) {
    this.game = new Dice(this.rules.penalty, seed);
  },
  observe() {
    return {
      vars: { score: this.game.score, seed: this.game.seed },
      offered: ["roll", "hedge"],
      ending: this.game.score >= this.rules.goal ? "won" : null,
    };
  },
  choose(choice) {
    this.game[choice]();
  },
};

serveGame(adapter, { name: "client", family: "dice/1" });

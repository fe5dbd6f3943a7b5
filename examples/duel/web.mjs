import { Duel } from "./duel.mjs";
import { serveGame } from "./twinstep-kit/index.js";

const adapter = {
  load(program) {
    this.rules = JSON.parse(program);
  },
  reset(seed) {
    this.game = new Duel(this.rules, seed);
  },
  observe() {
    return {
      vars: this.game.state(),
      offered: ["wait", "strike", "guard"],
      ending: Math.min(this.game.hero.hp, this.game.troll.hp) <= 0 ? "over" : null,
    };
  },
  choose(choice) {
    this.game.step(choice);
  },
};

serveGame(adapter, { name: "web", family: "duel/1" });

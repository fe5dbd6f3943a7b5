// The twin of game.py, on the released kit.
import { serveGame } from "./twinstep-kit/index.js";

const masks = process.argv.includes("masks");
const moves = { back: 1, on: 2, leap: 6 };

const game = {
  load(program) {
    this.goal = JSON.parse(program).goal;
  },
  reset(seed) {
    this.wind = seed;
    this.x = 0;
  },
  observe() {
    return {
      at: `x${this.x}`,
      vars: { x: this.x, wind: this.wind % 3, half: this.x + 0.5, far: [this.x > 4, null] },
      offered: Object.keys(moves),
      ending: this.x >= this.goal ? "home" : this.x < -3 ? "lost" : null,
    };
  },
  choose(choice) {
    const mask = masks ? choice : moves[choice];
    this.wind = (this.wind * 48271) % 2147483647;
    const stride = mask & 4 ? this.wind % 3 : 1;
    this.x += (mask & 2 ? stride : 0) - (mask & 1);
  },
};

const buttons = masks ? ["left", "right", "jump"] : undefined;
serveGame(game, { name: "walk", family: "walk/1", buttons });

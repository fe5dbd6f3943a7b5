// The twin of game.py, on the released kit.
import { serveGame } from "./twinstep-kit/index.js";
import { mark } from "./twinstep-kit/mark.js";

const structured = process.argv.includes("inputs");
const moves = { down: -1, rest: 0, up: 2 };
const schema = {
  type: "object",
  properties: { by: { type: "integer", minimum: -1, maximum: 2 } },
  required: ["by"],
};

const game = {
  load(program) {
    this.top = JSON.parse(program).top;
  },
  reset(seed) {
    this.wind = seed;
    this.height = 0;
    this.rests = 0;
  },
  observe() {
    const hero = { height: this.height, rests: this.rests };
    return {
      at: `h${this.height}`,
      vars: { hero, wind: this.wind % 3, air: 0.5 - this.height },
      offered: Object.keys(moves),
      ending: this.height >= this.top ? "top" : null,
    };
  },
  choose(choice) {
    const by = structured ? choice.by : moves[choice];
    this.wind = mark("wind", (this.wind * 48271) % 2147483647);
    this.height += by;
    if (by === 0) this.rests += 1;
  },
  save() {
    return JSON.stringify([this.wind, this.height, this.rests]);
  },
  restore(saved) {
    [this.wind, this.height, this.rests] = JSON.parse(saved);
  },
};

serveGame(game, { name: "climb", family: "climb/1", inputs: structured ? schema : undefined });

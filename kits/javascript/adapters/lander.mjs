// The game of examples/lander.

import { float, mark, serveGame } from "../../../ts_engine/dist/kit/index.js";

function fly(ship, mask) {
  ship.rng = (ship.rng * 48271) % 2147483647;
  ship.vx += mark("wind", (ship.rng % 21) - 10) / 1000;
  ship.vy -= 0.05;
  if (mask && ship.fuel > 0) {
    ship.fuel -= 1;
    if (mask & 1) ship.vx -= 0.03;
    if (mask & 2) ship.vx += 0.03;
    if (mask & 4) ship.vy += 0.08;
  }
  ship.x += ship.vx;
  ship.y += ship.vy;
}

let startingFuel, ship;
serveGame(
  {
    load(program) {
      startingFuel = Number(BigInt(program));
    },
    reset(seed) {
      ship = { rng: seed, fuel: startingFuel, x: 0, y: 50, vx: 0, vy: 0 };
    },
    choose: (mask) => fly(ship, mask),
    observe() {
      const { rng, fuel, x, y, vx, vy } = ship;
      return {
        vars: { rng, fuel, x: float(x), y: float(y), vx: float(vx), vy: float(vy) },
        ending: y > 0 ? null : vy > -1 ? "landed" : "crashed",
      };
    },
    save: () => ({ ...ship }),
    restore(saved) {
      ship = { ...saved };
    },
  },
  { name: "javascript", family: "lander/1", buttons: ["left", "right", "thrust"] },
);

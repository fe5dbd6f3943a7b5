// A crate that the player pushes into falling boxes, on matter-js.

import Matter from "matter-js";
import { float, serveGame } from "./twinstep-kit/index.js";

const { Bodies, Body, Common, Composite, Engine } = Matter;
let scene, engine, crate, boxes, frame;

const game = {
  load(program) {
    scene = JSON.parse(program);
  },
  reset(seed) {
    Common._nextId = 0; // matter-js orders its collisions by these ids.
    engine = Engine.create();
    crate = Bodies.rectangle(100, 560, 40, 40, { density: 0.004 });
    boxes = Array.from({ length: scene.boxes }, (_, n) => {
      const [x, y] = [300 + 60 * (n % 3), 520 - 60 * Math.floor(n / 3)];
      return Bodies.rectangle(x, y, 40, 40, { angle: ((seed + 37 * n) % 100) / 100 });
    });
    const floor = Bodies.rectangle(400, 600, 8000, 40, { isStatic: true });
    Composite.add(engine.world, [floor, crate, ...boxes]);
    frame = 0;
  },
  choose(mask) {
    const x = 0.02 * (((mask >> 1) & 1) - (mask & 1));
    Body.applyForce(crate, crate.position, { x, y: mask & 4 ? -0.01 : 0 });
    Engine.update(engine, 1000 / 60);
    frame += 1;
  },
  observe() {
    const place = ({ position, angle }) => ({
      x: float(position.x),
      y: float(position.y),
      angle: float(angle),
    });
    return {
      vars: { crate: place(crate), boxes: boxes.map(place) },
      ending: frame < scene.frames ? null : "time",
    };
  },
};

serveGame(game, { name: "matter", family: "boxes/1", buttons: ["left", "right", "up"] });

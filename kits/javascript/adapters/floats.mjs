// A state of many floats, of which a step changes one.

import { serveGame } from "../../../ts_engine/dist/kit/index.js";

let heights, frame;
serveGame(
  {
    load(program) {
      heights = new Float64Array(Number(program));
    },
    reset() {
      heights.fill(0.5);
      frame = 0;
    },
    choose(mask) {
      heights[frame++ % heights.length] += mask / 10;
    },
    observe: () => ({ vars: { frame, heights } }),
  },
  { name: "javascript", family: "floats/1", buttons: ["left", "right"] },
);

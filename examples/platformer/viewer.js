// Draws one frame of the game on the page that `--html` writes.

const TILE = 256;
const PIXELS = 40;
const BODY = { width: 30, height: 35 };

// biome-ignore lint/correctness/noUnusedVariables: the page calls it.
function draw(context, step, program) {
  const { width, height } = context.canvas;
  const rows = program.trimEnd().split(/\r?\n/);
  const { vars } = step;
  const pixels = (units) => Math.round((units * PIXELS) / TILE);
  const camera = Math.max(0, Math.min(pixels(vars.x) - width / 3, rows[0].length * PIXELS - width));

  function box(colour, x, y, boxWidth, boxHeight) {
    context.fillStyle = colour;
    context.fillRect(Math.round(x - camera), y, boxWidth, boxHeight);
  }

  function body(colour, x, y, gaze) {
    box(colour, x, y, BODY.width, BODY.height);
    for (const eye of [7, 18]) box("#fff", x + eye + 3 * gaze, y + 8, 5, 8);
  }

  box("#cfe8f7", camera, 0, width + 1, height);
  rows.forEach((text, row) => {
    [...text].forEach((tile, column) => {
      const [x, y] = [column * PIXELS, row * PIXELS];
      if (tile === "#") {
        box((row + column) % 2 ? "#8a6240" : "#946a46", x, y, PIXELS, PIXELS);
        if (rows[row - 1]?.[column] !== "#") box("#5aa246", x, y, PIXELS, 8);
      } else if (tile === "=") {
        box("#9db7c7", x, y + 5, PIXELS, 2);
      } else if (tile === "G") {
        box("#444", x + BODY.width, y - 2 * PIXELS, 4, 3 * PIXELS);
        box("#f2b705", x + BODY.width + 4, y - 2 * PIXELS, 30, 20);
      }
    });
  });
  trackRows(rows, /=+/g).forEach((row, n) => {
    box("#4d5b6a", pixels(vars[`lift${n}`]), row * PIXELS, 2 * PIXELS, 12);
  });
  trackRows(rows, /e+/g).forEach((row, n) => {
    const x = vars[`enemy${n}`];
    if (x !== undefined) body("#c8372d", pixels(x), (row + 1) * PIXELS - BODY.height, 0);
  });
  body("#2458c5", pixels(vars.x), pixels(vars.y), Math.sign(vars.vx));
}

/** The row of each track, in the order in which the game numbers them. */
function trackRows(rows, pattern) {
  return rows.flatMap((text, row) => (text.match(pattern) ?? []).map(() => row));
}

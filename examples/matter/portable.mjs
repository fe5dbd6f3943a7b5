// The same game, with a sine and a cosine that every host computes alike.

/** Sum the Taylor series. IEEE 754 fixes the result of each + - * and /. */
function sin(angle) {
  const x = angle - 2 * Math.PI * Math.round(angle / (2 * Math.PI));
  let sum = 1;
  for (let n = 27; n > 1; n -= 2) sum = 1 - (sum * x * x) / (n * (n - 1));
  return x * sum;
}

Math.sin = sin;
Math.cos = (angle) => sin(angle + Math.PI / 2);
await import("./game.mjs");

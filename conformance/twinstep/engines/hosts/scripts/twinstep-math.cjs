// Makes a mark of each call to a `Math` function whose last bits the standard leaves to the engine.
// It runs before the adapter, since a library may keep `Math.sin` in a variable when it loads.

const NAMES = `acos acosh asin asinh atan atan2 atanh cbrt cos cosh exp expm1 hypot
  log log10 log1p log2 pow sin sinh tan tanh`;

for (const name of NAMES.split(/\s+/)) {
  const original = Math[name];
  const label = `Math.${name}`;
  Math[name] = (...values) => {
    const numbers = values.map((value) => +value);
    const result = original(...numbers);
    globalThis.twinstepRecorder?.record?.(label, Float64Array.of(result, ...numbers));
    return result;
  };
}

// Each operation as a JavaScript programmer would first write it.

import { serveFunctions } from "./twinstep-kit/index.js";

serveFunctions(
  {
    add: (a, b) => a + b,
    multiply: (a, b) => a * b,
    divide: (a, b) => a / b,
    sqrt: Math.sqrt,
    sin: Math.sin,
    pow: Math.pow,
    floor: Math.floor,
    round: Math.round,
    integer_divide: (a, b) => (a / b) | 0,
    remainder: (a, b) => a % b,
    multiply_32_bits: (a, b) => Math.imul(a, b) >>> 0,
    float_to_text: String,
    two_decimals: (number) => number.toFixed(2),
    sort_strings: (strings) => strings.sort(),
  },
  { name: "javascript" },
);

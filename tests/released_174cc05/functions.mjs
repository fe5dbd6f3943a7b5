// The twin of functions.py, on the released kit.
import { serveFunctions } from "./twinstep-kit/index.js";

const wrap = (value, size) => ((value % size) + size) % size;

function label(name, weight) {
  if (!name) throw new Error("no name");
  return { name, half: weight / 2 };
}

serveFunctions({ wrap, label }, { name: "javascript" });

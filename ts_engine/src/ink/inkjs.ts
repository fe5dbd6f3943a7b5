/** inkjs's runtime and compiler, which the build puts beside the compiled code. */

import { createRequire } from "node:module";
import type { Compiler } from "inkjs/compiler/Compiler";
import type { CompilerOptions } from "inkjs/compiler/CompilerOptions";
import type { Story } from "inkjs/engine/Story";

/** inkjs does not know its own version. A test holds this to the one in package.json. */
export const VERSION = "2.4.0";

/** The members of inkjs's `ErrorType` and `ValueType`, which its bundle does not export. */
export const ERROR = 2;
export const ValueType = { Int: 0, Float: 1, List: 2, DivertTarget: 4 };

export const inkjs: {
  Compiler: typeof Compiler;
  CompilerOptions: typeof CompilerOptions;
  Story: typeof Story;
} = createRequire(import.meta.url)("../inkjs/inkjs.cjs");

// GrowthBook's JavaScript SDK.

import { createRequire } from "node:module";
import { serveFunctions } from "./twinstep-kit/index.js";

const require = createRequire(import.meta.url);
const { evalCondition } = require("@growthbook/growthbook");
// The package does not export its hash, so that is loaded by its file's path.
const { hash } = require("./node_modules/@growthbook/growthbook/dist/cjs/util.js");

serveFunctions({ gbhash: hash, evalCondition }, { name: "growthbook" });

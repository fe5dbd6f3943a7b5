/** Alters the values of a Node engine's expressions, as the orders of `../trials.py` say. */

const fs = require("node:fs");
const { syncBuiltinESMExports } = require("node:module");

const LARGE = 1e7;
const HELPERS = {
  no: (value) => !value,
  min: Math.min,
  max: Math.max,
  floor: Math.floor,
  ceil: Math.ceil,
  trunc: Math.trunc,
  imul: Math.imul,
  halfUp: Math.round,
  halfEven: (n) => (Math.abs(n % 1) === 0.5 ? 2 * Math.round(n / 2) : Math.round(n)),
  uint32: (number) => number >>> 0,
  int32: (number) => number | 0,
};
const GLOBALS = { Array, Map, Set, Number, String, BigInt, parseInt, structuredClone };
const INSTANCES = [[], [].keys(), new Map(), new Set(), Object("")];
const STANDARD = [GLOBALS, Math, Object, Array, Number, JSON, ...INSTANCES];
const CHANGES_FILES =
  /^(append|[fl]?ch(mod|own)|copy|cp|createWrite|(sym|un)?link|mk|open|rename|rm|f?truncate|writeFile)/;

/** Each top-level name of the traced modules, with functions that compute and store its value. */
const definitions = [];
const replaced = [];
const barred = new Set();
const large = new Set();
let isAltered = false;
let hasReachedOutside = false;

globalThis._twinstepDefine = (name, compute, store) => {
  const value = compute();
  definitions.push({ name, compute, store, value });
  return value;
};

/** Put back what the last order replaced, and then compute these top-level names. */
function defineAgain(names) {
  for (const { store, value } of replaced.splice(0)) store(value);
  for (const name of names) {
    for (const each of definitions.filter((definition) => definition.name === name)) {
      replaced.push(each);
      each.store(each.compute());
    }
  }
}

function obey(order, writeValue) {
  isAltered = true;
  const altered = new Map();
  const latest = {};
  const kept = new Set(order.watched);
  for (const [site, name] of Object.entries(order.calls)) {
    if (!STANDARD.some((each) => name in each)) barred.add(Number(site));
  }
  for (const site of order.large) large.add(site);
  let count = 0;
  let evaluations = hasReachedOutside ? 0 : order.most_evaluations;
  const alteredValue = (site, given, store) => {
    if (--evaluations < 0) throw new Error("the altered run does not end");
    let value = given;
    if (kept.has(site)) {
      latest[site] = given;
      if (altered.has(site) && [0, ++count].includes(order.evaluation)) {
        value = altered.get(site)(latest);
        store?.(value);
      }
      if (site === order.logged) writeValue(site, value);
    }
    const isSized = typeof value === "string" || Array.isArray(value);
    if (isSized ? value.length >= LARGE : typeof value === "number" && Math.abs(value) >= LARGE) {
      if (altered.size === 0) large.add(site);
      else if (!large.has(site)) throw new Error("the altered run gives too large a value");
    }
    return value;
  };
  globalThis._twinstepValue = alteredValue;
  globalThis._twinstepFunction = alteredValue;
  globalThis._twinstepCall = (site) => {
    if (altered.size === 0) barred.delete(site);
    else if (barred.has(site))
      throw new Error("the altered run makes a call that no plain run made");
  };
  if (hasReachedOutside) return;
  try {
    for (const [site, formula] of Object.entries(order.formulas)) {
      const make = new Function(...Object.keys(HELPERS), `return (v) => ${formula}`);
      altered.set(Number(site), make(...Object.values(HELPERS)));
    }
    defineAgain(order.definitions);
  } catch {
    evaluations = 0;
  }
}

/**
 * Keep altered code from files, processes and the network, since nobody has reviewed it. A game
 * that has reached any of them before may still hold it open, and so is never altered.
 */
function refuseOutsideEffects(folder) {
  const guarded = [
    [fs, CHANGES_FILES],
    [fs.promises, CHANGES_FILES],
    [require("node:child_process"), /^(exec|spawn|fork)/],
    [require("node:net").Socket.prototype, /^connect$/],
    [require("node:dgram"), /^createSocket$/],
    [process, /^kill$/],
  ];
  for (const [holder, pattern] of guarded) {
    for (const name of Object.keys(holder).filter((each) => pattern.test(each))) {
      if (typeof holder[name] !== "function") continue;
      holder[name] = new Proxy(holder[name], {
        apply(usual, self, given) {
          const onlyReads = name.startsWith("open") && ["r", 0, undefined].includes(given[1]);
          const isDescriptor = holder === fs && typeof given[0] === "number";
          const isOwn =
            isDescriptor || (typeof given[0] === "string" && given[0].startsWith(folder));
          if (!onlyReads && !isOwn) {
            if (isAltered) throw new Error(`an altered run may not use ${name}`);
            hasReachedOutside = true;
          }
          return Reflect.apply(usual, self, given);
        },
      });
    }
  }
  syncBuiltinESMExports();
}

/** Take orders out of requests as they are parsed, so that no kit need know of them. */
function listen({ key, folder, skipped }, writeValue) {
  isAltered = Object.keys(skipped).length > 0; // Skipping code alters it too.
  refuseOutsideEffects(folder);
  const parse = JSON.parse;
  JSON.parse = (...given) => {
    const request = parse(...given);
    if (request?.[key]) obey(request[key], writeValue);
    return request;
  };
}

module.exports = { listen };

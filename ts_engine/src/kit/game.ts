/** Serve a game object, or plain functions. */

import { Driver, type Game, isThenable } from "./driver.ts";
import { mark } from "./mark.ts";
import { type Hello, serve } from "./serve.ts";

const MAX_BUTTONS = 16;

export interface GameOptions {
  readonly name: string;
  readonly family: string;
  readonly version?: string;
  readonly buttons?: readonly string[];
  /** The JSON Schema of one step's input. */
  readonly inputs?: object;
}

/** Answer requests with this game until the input ends, then end the process. */
export function serveGame<Saved>(
  game: Game<string, Saved>,
  options: GameOptions & { readonly buttons?: undefined; readonly inputs?: undefined },
): void;
export function serveGame<Saved>(
  game: Game<number, Saved>,
  options: GameOptions & { readonly buttons: readonly string[] },
): void;
export function serveGame<Input, Saved>(
  game: Game<Input, Saved>,
  options: GameOptions & { readonly inputs: object },
): void;
export function serveGame(game: Game<unknown>, options: GameOptions): void {
  const { name, family, version, buttons, inputs } = options;
  if (buttons && (buttons.length < 1 || buttons.length > MAX_BUTTONS)) {
    throw new RangeError(`buttons must list 1 to ${MAX_BUTTONS} names, not ${buttons.length}`);
  }
  if (buttons && inputs) throw new TypeError("give buttons or inputs, not both");
  serveWith(game, { name, family, version, buttons, inputs });
}

/** Serve the functions, by the names that the program declares. Each step is one call. */
export function serveFunctions(
  functions: Readonly<Record<string, (...values: never[]) => unknown>>,
  options: { readonly name: string; readonly version?: string },
): void {
  let vars = {};
  const returned = (result: unknown) => {
    vars = { result: result ?? null };
  };
  const threw = (error: unknown) => {
    // A fault of the code must not pass for a refusal of the arguments.
    if (error instanceof ReferenceError) throw error;
    mark("twinstep.thrown", error instanceof Error ? `${error.name}: ${error.message}` : error);
    vars = { threw: true };
  };
  const calls: Game<[string, never[]]> = {
    load() {},
    reset() {
      vars = {};
    },
    observe: () => ({ vars }),
    choose([name, values]) {
      if (!Object.hasOwn(functions, name)) throw new TypeError(`no function is named ${name}`);
      try {
        const result = functions[name](...values);
        return isThenable(result)
          ? Promise.resolve(result).then(returned, threw)
          : returned(result);
      } catch (error) {
        return threw(error);
      }
    },
  };
  const { name, version } = options;
  const family = "functions/1";
  serveWith(calls, { name, version, family, inputs: {}, functions: Object.keys(functions) });
}

/** Refuse a game with half of the pair, since a misspelt name would turn the checks off. */
function canSave(game: Game<unknown>): boolean {
  const saves = typeof game.save === "function";
  if (saves !== (typeof game.restore === "function")) {
    const [has, lacks] = saves ? ["save", "restore"] : ["restore", "save"];
    throw new TypeError(`the game has ${has} but no ${lacks}; give it both, or neither`);
  }
  return saves;
}

function serveWith(game: Game<unknown>, hello: Hello): void {
  const { buttons, inputs } = hello;
  const has = { save_restore: canSave(game), masks: buttons, inputs, wide_seeds: true };
  const features = Object.entries(has).flatMap(([feature, given]) => (given ? [feature] : []));
  const driver = new Driver(game, !buttons && !inputs);
  serve(
    { ...hello, features, language: "javascript" },
    {
      load: driver.load.bind(driver),
      execute: driver.execute.bind(driver),
    },
  );
}

/** Serve a game object, or plain functions. */
import { Driver } from "./driver.js";
import { serve } from "./serve.js";
const MAX_BUTTONS = 16;
export function serveGame(game, options) {
    const { name, family, version, buttons, inputs } = options;
    if (buttons && (buttons.length < 1 || buttons.length > MAX_BUTTONS)) {
        throw new RangeError(`buttons must list 1 to ${MAX_BUTTONS} names, not ${buttons.length}`);
    }
    if (buttons && inputs)
        throw new TypeError("give buttons or inputs, not both");
    serveWith(game, { name, family, version, buttons, inputs });
}
/** Serve the functions, by the names that the program declares. Each step is one call. */
export function serveFunctions(functions, options) {
    let vars = {};
    const returned = (result) => {
        vars = { result: result ?? null };
    };
    const threw = () => {
        vars = { threw: true };
    };
    const calls = {
        load() { },
        reset() {
            vars = {};
        },
        observe: () => ({ vars }),
        choose([name, values]) {
            if (!Object.hasOwn(functions, name))
                throw new TypeError(`no function is named ${name}`);
            try {
                const result = functions[name](...values);
                return result instanceof Promise ? result.then(returned, threw) : returned(result);
            }
            catch {
                return threw();
            }
        },
    };
    const { name, version } = options;
    const family = "functions/1";
    serveWith(calls, { name, version, family, inputs: {}, functions: Object.keys(functions) });
}
function serveWith(game, hello) {
    const { buttons, inputs } = hello;
    const has = { save_restore: game.save && game.restore, masks: buttons, inputs };
    const features = Object.entries(has).flatMap(([feature, given]) => (given ? [feature] : []));
    const driver = new Driver(game, !buttons && !inputs, buttons ? 2 ** buttons.length : 0);
    serve({ ...hello, features }, {
        load: driver.load.bind(driver),
        play: driver.play.bind(driver),
        execute: driver.execute.bind(driver),
    });
}

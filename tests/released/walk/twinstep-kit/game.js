/** Serve a game object: the kit does the picks, refusals and steps. */
import { messageOf, OpError, serve } from "./serve.js";
import { flatten, isPlainObject, isText, kindOf } from "./values.js";
const DEFAULT_SEED = 1;
const MAX_BUTTONS = 16;
const OBSERVED = ["at", "vars", "offered", "output", "ending"];
export function serveGame(game, options) {
    const { name, family, version, buttons } = options;
    if (buttons && (buttons.length < 1 || buttons.length > MAX_BUTTONS)) {
        throw new RangeError(`buttons must list 1 to ${MAX_BUTTONS} names, not ${buttons.length}`);
    }
    const masks = buttons ? 2 ** buttons.length : null;
    const canSave = game.save !== undefined && game.restore !== undefined;
    const features = [...(canSave ? ["save_restore"] : []), ...(buttons ? ["masks"] : [])];
    serve({ name, family, version, features, buttons }, {
        load(request) {
            try {
                refuseAsync("load", game.load(request.program));
            }
            catch (error) {
                throw new OpError("load_failed", messageOf(error));
            }
            return {};
        },
        play(request) {
            return { runs: request.runs.map((run) => playRun(game, masks, run, request)) };
        },
    });
}
/** Play one run. `masks` is how many button masks there are, or null if choices are ids. */
function playRun(game, masks, run, request) {
    const seed = run.seed ?? DEFAULT_SEED;
    const choices = [];
    const steps = [];
    function arrive() {
        if (request.save_restore)
            saveAndRestore(game, seed);
        const observation = game.observe();
        refuseAsync("observe", observation);
        const seen = snapshot(observation);
        if (masks !== null || seen.ending !== null)
            seen.step.offered = [];
        if (!request.steps)
            steps.pop();
        steps.push(seen.step);
        return seen;
    }
    function take(id) {
        refuseAsync("choose", game.choose(masks === null ? id : Number(id)));
        choices.push(id);
        return arrive();
    }
    refuseAsync("reset", game.reset(seed));
    let now = arrive();
    for (const id of run.choices ?? []) {
        const isOffered = masks === null ? now.step.offered.includes(id) : isMask(id, masks);
        if (now.ending !== null || !isOffered) {
            return { choices, ending: now.ending, steps, error: { code: "choice_unavailable" } };
        }
        now = take(id);
    }
    for (const pick of run.picks ?? []) {
        const count = masks ?? now.step.offered.length;
        if (now.ending !== null || count === 0)
            break;
        now = take(masks === null ? now.step.offered[pick % count] : String(pick % count));
    }
    return { choices, ending: now.ending, steps };
}
function saveAndRestore(game, seed) {
    if (game.save === undefined || game.restore === undefined) {
        throw new TypeError("save_restore needs a game with both save and restore");
    }
    const saved = game.save();
    refuseAsync("save", saved);
    refuseAsync("reset", game.reset(seed));
    refuseAsync("restore", game.restore(saved));
}
function isMask(id, masks) {
    return /^(0|[1-9][0-9]*)$/.test(id) && Number(id) < masks;
}
/** An async method would do its work after the state had been observed. */
function refuseAsync(method, result) {
    if (!(result instanceof Promise))
        return;
    // Left unhandled, a rejection would end the process.
    result.catch(() => { });
    throw new TypeError(`${method} must not be async`);
}
function snapshot(observation) {
    if (!isPlainObject(observation)) {
        throw new TypeError(`observe must return a plain object, not ${kindOf(observation)}`);
    }
    for (const member of Object.keys(observation)) {
        if (!OBSERVED.includes(member)) {
            throw new TypeError(`observe gave "${member}", which is not one of ${OBSERVED.join(", ")}`);
        }
    }
    const { at, vars, offered, output, ending } = observation;
    return {
        step: {
            at: at == null ? undefined : text("at", at),
            vars: flatten(vars ?? {}),
            offered: texts("offered", offered ?? []),
            output: output == null ? undefined : texts("output", output),
        },
        ending: text("ending", ending ?? "") || null,
    };
}
function text(member, value) {
    if (!isText(value))
        throw new TypeError(`${member} must be a string, not ${kindOf(value)}`);
    return value;
}
function texts(member, value) {
    if (!Array.isArray(value)) {
        throw new TypeError(`${member} must be an array of strings, not ${kindOf(value)}`);
    }
    return Array.from(value, (element, index) => text(`${member}[${index}]`, element));
}

/** Calling a game's methods for the `load`, `execute` and `play` ops. */
import { recorder } from "./mark.js";
import { packVars } from "./packing.js";
import { record } from "./recording.js";
import { messageOf, OpError } from "./serve.js";
import { flatten, isPlainObject, isText, kindOf } from "./values.js";
const DEFAULT_SEED = 1;
const OBSERVED = ["at", "vars", "offered", "output", "ending"];
const STRING_OR_NUMBER = /"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*/g;
export class Driver {
    game;
    listed;
    masks;
    slots = new Map();
    /** The last observation, until the state changes. */
    seen = null;
    stopped = false;
    marks = [];
    constructor(game, listed, masks) {
        this.game = game;
        this.listed = listed;
        this.masks = masks;
    }
    async load(request) {
        try {
            await this.game.load(request.program);
        }
        catch (error) {
            throw new OpError("load_failed", messageOf(error));
        }
        return {};
    }
    async execute(request) {
        const answers = [];
        recorder.record = request.marks ? (label, value) => record(this.marks, label, value) : null;
        for (const instruction of request.instructions) {
            const [name] = instruction;
            if (name === "resume") {
                this.stopped = false;
                this.marks = [];
            }
            else if (this.stopped) {
                if (name === "observe" || name === "export")
                    answers.push(null);
            }
            else {
                // Awaiting only what is async keeps a quick game quick.
                let outcome = name === "observe" ? this.game.observe() : this.perform(instruction);
                if (outcome instanceof Promise)
                    outcome = await outcome;
                if (name === "observe")
                    answers.push(this.see(outcome, packVars));
                else if (name === "export")
                    answers.push({ save: outcome });
            }
        }
        return { answers };
    }
    perform(instruction) {
        switch (instruction[0]) {
            case "take":
                return this.take(instruction[1]);
            case "pick":
                this.stopped = !this.seen?.offered?.length;
                return this.stopped || this.take(this.picked(instruction[1]));
            case "reset":
                this.seen = null;
                return this.game.reset(instruction[1]);
            case "save":
                return this.save(instruction[1]);
            case "restore":
                this.seen = null;
                return this.game.restore?.(this.slots.get(instruction[1]));
            case "export":
                return exported(this.slots.get(instruction[1]));
            case "import":
                return this.slots.set(instruction[1], imported(instruction[2]));
            default:
                throw new OpError("bad_request", `unknown instruction ${instruction[0]}`);
        }
    }
    take(choice) {
        const { seen, listed } = this;
        this.stopped = !!seen && (!!seen.ending || (listed && !seen.offered?.includes(choice)));
        if (this.stopped)
            return undefined;
        this.seen = null;
        return this.game.choose(listed ? choice : parseInput(choice));
    }
    picked(pick) {
        const offered = this.seen?.offered ?? [];
        return this.masks ? String(pick % this.masks) : offered[pick % offered.length];
    }
    async save(slot) {
        if (this.game.save === undefined || this.game.restore === undefined) {
            throw new TypeError("save_restore needs a game with both save and restore");
        }
        this.slots.set(slot, await this.game.save());
    }
    see(observation, encode) {
        if (!isPlainObject(observation)) {
            throw new TypeError(`observe must return a plain object, not ${kindOf(observation)}`);
        }
        for (const member of Object.keys(observation)) {
            if (!OBSERVED.includes(member)) {
                throw new TypeError(`observe gave "${member}", which is not one of ${OBSERVED.join(", ")}`);
            }
        }
        const { at, vars, offered, output, ending } = observation;
        const seen = { vars: encode(vars ?? {}) };
        if (at != null)
            seen.at = text("at", at);
        if (offered != null)
            seen.offered = texts("offered", offered);
        if (output != null)
            seen.output = texts("output", output);
        if (ending != null)
            seen.ending = text("ending", ending);
        if (seen.offered && (seen.ending || !this.listed))
            seen.offered = undefined;
        if (recorder.record)
            seen.marks = this.marks.splice(0);
        this.seen = seen;
        return seen;
    }
    /** For callers that predate `execute`. The harness does not use it. */
    async play(request) {
        recorder.record = null;
        const runs = [];
        for (const run of request.runs)
            runs.push(await this.playRun(run, request));
        return { runs };
    }
    async playRun(run, request) {
        const reset = ["reset", run.seed ?? DEFAULT_SEED];
        const saving = request.save_restore ? [["save", 0], reset, ["restore", 0]] : [];
        const result = {
            choices: [],
            ending: null,
            steps: [],
        };
        const arrive = async () => {
            for (const instruction of saving)
                await this.perform(instruction);
            const { ending, ...step } = this.see(await this.game.observe(), flatten);
            result.ending = ending || null;
            if (!request.steps)
                result.steps.pop();
            result.steps.push({ ...step, offered: step.offered ?? [] });
        };
        await this.perform(reset);
        await arrive();
        for (const move of [...(run.choices ?? []), ...(run.picks ?? [])]) {
            const choice = typeof move === "string" ? move : this.picked(move);
            this.stopped = this.masks > 0 && !isMask(choice, this.masks);
            if (!this.stopped)
                await this.take(choice);
            if (this.stopped) {
                return move === choice ? { ...result, error: { code: "choice_unavailable" } } : result;
            }
            result.choices.push(choice);
            await arrive();
        }
        return result;
    }
}
/** JSON, in which an integer past ±(2^53−1) becomes a bigint. */
function parseInput(json) {
    if (!/\d{16}/.test(json))
        return JSON.parse(json);
    // Half a surrogate pair is a key that the harness never sends.
    const wrapped = json.replace(STRING_OR_NUMBER, (token) => /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token))
        ? `{"\\ud800":"${token}"}`
        : token);
    return JSON.parse(wrapped, (_, value) => (value?.["\ud800"] ? BigInt(value["\ud800"]) : value));
}
function exported(saved) {
    if (isText(saved))
        return { text: saved };
    if (!(saved instanceof Uint8Array))
        return null;
    return { bytes: Buffer.from(saved).toString("base64"), buffer: Buffer.isBuffer(saved) };
}
function imported(save) {
    if ("text" in save)
        return save.text;
    const bytes = Buffer.from(save.bytes, "base64");
    return save.buffer ? bytes : new Uint8Array(bytes);
}
function isMask(id, masks) {
    return /^(0|[1-9][0-9]*)$/.test(id) && Number(id) < masks;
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

/** Calling a game's methods for the `load` and `execute` ops. */

import { fromBase64, NodeBuffer, toBase64 } from "./base64.ts";
import { recorder } from "./mark.ts";
import { packVars } from "./packing.ts";
import { type Mark, record } from "./recording.ts";
import { messageOf, OpError } from "./serve.ts";
import { isPlainObject, isText, isTypedArray, kindOf, tagOf, type Vars } from "./values.ts";

const OBSERVED = ["at", "vars", "offered", "output", "ending"];
const STRING_OR_NUMBER = /"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*/g;

/** A game's choices are ids, masks with `buttons`, or values with `inputs`. Any method may be async. */
export interface Game<Choice = string, Saved = unknown> {
  load(program: string): unknown;
  /** A game whose recordings have seeds beyond ±(2^53−1) gets those as a `bigint`. */
  reset(seed: number): unknown;
  observe(): Observation | Promise<Observation>;
  choose(choice: Choice): unknown;
  save?(): Saved | Promise<Saved>;
  restore?(saved: Saved): unknown;
}

export interface Observation {
  readonly at?: string | null;
  readonly vars?: Vars | null;
  readonly offered?: readonly string[] | null;
  readonly output?: readonly string[] | null;
  readonly ending?: string | null;
}

type Exported = { text: string } | { bytes: string; buffer: boolean };
type Instruction =
  | ["resume" | "observe"]
  | ["take", string]
  | ["reset", number | string]
  | ["pick" | "save" | "restore" | "export", number]
  | ["import", number, Exported];

/** A checked copy of an observation, which the game can no longer change. */
interface Seen {
  at?: string;
  vars: string;
  offered?: string[];
  output?: string[];
  ending?: string;
  marks?: Mark[];
}

export class Driver {
  private readonly game: Game<unknown>;
  private readonly listed: boolean;
  private readonly slots = new Map<number, unknown>();
  /** The last observation, until the state changes. */
  private seen: Seen | null = null;
  private stopped = false;
  private marks: Mark[] = [];

  constructor(game: Game<unknown>, listed: boolean) {
    this.game = game;
    this.listed = listed;
  }

  async load(request: { program: string }): Promise<object> {
    try {
      await done("load", this.game.load(request.program));
    } catch (error) {
      throw new OpError("load_failed", messageOf(error));
    }
    return {};
  }

  async execute(request: { instructions: Instruction[]; marks?: boolean }): Promise<object> {
    const answers: (object | null)[] = [];
    recorder.record = request.marks ? (label, value) => record(this.marks, label, value) : null;
    for (const instruction of request.instructions) {
      const [name] = instruction;
      if (name === "resume") {
        this.stopped = false;
        this.marks = [];
      } else if (this.stopped) {
        if (name === "observe" || name === "export") answers.push(null);
      } else {
        // Awaiting only what is async keeps a quick game quick.
        let outcome = name === "observe" ? this.game.observe() : this.perform(instruction);
        if (isThenable(outcome)) outcome = await outcome;
        if (name === "observe") answers.push(this.see(outcome));
        else if (name === "export") answers.push({ save: outcome });
      }
    }
    return { answers };
  }

  private perform(instruction: Instruction): unknown {
    switch (instruction[0]) {
      case "take":
        return this.take(instruction[1]);
      case "pick":
        return this.pick(instruction[1]);
      case "reset":
        this.seen = null;
        return done("reset", this.game.reset(exactSeed(instruction[1])));
      case "save":
        return this.save(instruction[1]);
      case "restore":
        this.seen = null;
        return done("restore", this.game.restore?.(this.slots.get(instruction[1])));
      case "export":
        return exported(this.slots.get(instruction[1]));
      case "import":
        return this.slots.set(instruction[1], imported(instruction[2]));
      default:
        throw new OpError("bad_request", `unknown instruction ${instruction[0]}`);
    }
  }

  private take(choice: string): unknown {
    const { seen, listed } = this;
    this.stopped = !!seen && (!!seen.ending || (listed && !seen.offered?.includes(choice)));
    if (this.stopped) return undefined;
    this.seen = null;
    return done("choose", this.game.choose(listed ? choice : parseInput(choice)));
  }

  private pick(number: number): unknown {
    const offered = this.seen?.offered ?? [];
    this.stopped = offered.length === 0;
    return this.stopped ? undefined : this.take(offered[number % offered.length]);
  }

  private async save(slot: number): Promise<void> {
    if (this.game.save === undefined || this.game.restore === undefined) {
      throw new TypeError("save_restore needs a game with both save and restore");
    }
    this.slots.set(slot, await done("save", this.game.save()));
  }

  private see(observation: unknown): Seen {
    if (!isPlainObject(observation)) {
      throw new TypeError(`observe must return a plain object, not ${kindOf(observation)}`);
    }
    for (const member of Object.keys(observation)) {
      if (!OBSERVED.includes(member)) {
        throw new TypeError(`observe gave "${member}", which is not one of ${OBSERVED.join(", ")}`);
      }
    }
    const { at, vars, offered, output, ending } = observation;
    const seen: Seen = { vars: packVars(vars ?? {}) };
    if (at != null) seen.at = text("at", at);
    if (offered != null) seen.offered = texts("offered", offered);
    if (output != null) seen.output = texts("output", output);
    if (ending != null) seen.ending = text("ending", ending);
    if (seen.offered && (seen.ending || !this.listed)) seen.offered = undefined;
    if (recorder.record) seen.marks = this.marks.splice(0);
    this.seen = seen;
    return seen;
  }
}

/** JSON, in which an integer past ±(2^53−1) becomes a bigint. */
function parseInput(json: string): unknown {
  if (!/\d{16}/.test(json)) return JSON.parse(json);
  // Half a surrogate pair is a key that the harness never sends.
  const wrapped = json.replace(STRING_OR_NUMBER, (token) =>
    /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token))
      ? `{"\\ud800":"${token}"}`
      : token,
  );
  return JSON.parse(wrapped, (_, value) => (value?.["\ud800"] ? BigInt(value["\ud800"]) : value));
}

function exported(saved: unknown): Exported | null {
  if (isText(saved)) return { text: saved };
  if (!isTypedArray(saved) || tagOf(saved) !== "Uint8Array") return null;
  return { bytes: toBase64(saved as Uint8Array), buffer: NodeBuffer?.isBuffer(saved) ?? false };
}

function imported(save: Exported): unknown {
  if ("text" in save) return save.text;
  const bytes = fromBase64(save.bytes);
  return save.buffer && NodeBuffer ? NodeBuffer.from(bytes.buffer) : bytes;
}

/** Not `instanceof Promise`, which misses those of a library or of another realm. */
export function isThenable(value: unknown): value is PromiseLike<unknown> {
  return typeof (value as PromiseLike<unknown> | null)?.then === "function";
}

/** Refuse a method that is a generator, since its work would never be done. */
function done(method: string, result: unknown): unknown {
  if (result && tagOf(result).endsWith("Generator")) {
    throw new TypeError(`${method} must not be a generator`);
  }
  return result;
}

function text(member: string, value: unknown): string {
  if (!isText(value)) throw new TypeError(`${member} must be a string, not ${kindOf(value)}`);
  return value;
}

function texts(member: string, value: unknown): string[] {
  if (!Array.isArray(value)) {
    throw new TypeError(`${member} must be an array of strings, not ${kindOf(value)}`);
  }
  return Array.from(value, (element, index) => text(`${member}[${index}]`, element));
}

/** Read a seed without rounding it. It is typed as a number, since few games ever meet a wider one. */
function exactSeed(sent: number | string): number {
  return Number.isSafeInteger(Number(sent)) ? Number(sent) : (BigInt(sent) as unknown as number);
}

/** Calling a game's methods for the `load`, `execute` and `play` ops. */

import { recorder } from "./mark.ts";
import { packVars } from "./packing.ts";
import { type Mark, record } from "./recording.ts";
import { messageOf, OpError } from "./serve.ts";
import { flatten, isPlainObject, isText, kindOf, type Vars } from "./values.ts";

const DEFAULT_SEED = 1;
const OBSERVED = ["at", "vars", "offered", "output", "ending"];
const STRING_OR_NUMBER = /"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*/g;

/** A game's choices are ids, masks with `buttons`, or values with `inputs`. Any method may be async. */
export interface Game<Choice = string, Saved = unknown> {
  load(program: string): unknown;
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

export interface Run {
  readonly choices?: readonly string[];
  readonly picks?: readonly number[];
  readonly seed?: number;
}

export interface PlayRequest {
  readonly runs: readonly Run[];
  readonly steps: boolean;
  readonly save_restore?: boolean;
}

type Exported = { text: string } | { bytes: string; buffer: boolean };
type Instruction =
  | ["resume" | "observe"]
  | ["take", string]
  | ["reset" | "pick" | "save" | "restore" | "export", number]
  | ["import", number, Exported];

/** A checked copy of an observation, which the game can no longer change. */
interface Seen {
  at?: string;
  vars: unknown;
  offered?: string[];
  output?: string[];
  ending?: string;
  marks?: Mark[];
}

export class Driver {
  private readonly game: Game<unknown>;
  private readonly listed: boolean;
  private readonly masks: number;
  private readonly slots = new Map<number, unknown>();
  /** The last observation, until the state changes. */
  private seen: Seen | null = null;
  private stopped = false;
  private marks: Mark[] = [];

  constructor(game: Game<unknown>, listed: boolean, masks: number) {
    this.game = game;
    this.listed = listed;
    this.masks = masks;
  }

  async load(request: { program: string }): Promise<object> {
    try {
      await this.game.load(request.program);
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
        if (outcome instanceof Promise) outcome = await outcome;
        if (name === "observe") answers.push(this.see(outcome, packVars));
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

  private take(choice: string): unknown {
    const { seen, listed } = this;
    this.stopped = !!seen && (!!seen.ending || (listed && !seen.offered?.includes(choice)));
    if (this.stopped) return undefined;
    this.seen = null;
    return this.game.choose(listed ? choice : parseInput(choice));
  }

  private picked(pick: number): string {
    const offered = this.seen?.offered ?? [];
    return this.masks ? String(pick % this.masks) : offered[pick % offered.length];
  }

  private async save(slot: number): Promise<void> {
    if (this.game.save === undefined || this.game.restore === undefined) {
      throw new TypeError("save_restore needs a game with both save and restore");
    }
    this.slots.set(slot, await this.game.save());
  }

  private see(observation: unknown, encode: (vars: Vars) => unknown): Seen {
    if (!isPlainObject(observation)) {
      throw new TypeError(`observe must return a plain object, not ${kindOf(observation)}`);
    }
    for (const member of Object.keys(observation)) {
      if (!OBSERVED.includes(member)) {
        throw new TypeError(`observe gave "${member}", which is not one of ${OBSERVED.join(", ")}`);
      }
    }
    const { at, vars, offered, output, ending } = observation;
    const seen: Seen = { vars: encode(vars ?? {}) };
    if (at != null) seen.at = text("at", at);
    if (offered != null) seen.offered = texts("offered", offered);
    if (output != null) seen.output = texts("output", output);
    if (ending != null) seen.ending = text("ending", ending);
    if (seen.offered && (seen.ending || !this.listed)) seen.offered = undefined;
    if (recorder.record) seen.marks = this.marks.splice(0);
    this.seen = seen;
    return seen;
  }

  /** For callers that predate `execute`. The harness does not use it. */
  async play(request: PlayRequest): Promise<object> {
    recorder.record = null;
    const runs = [];
    for (const run of request.runs) runs.push(await this.playRun(run, request));
    return { runs };
  }

  private async playRun(run: Run, request: PlayRequest): Promise<object> {
    const reset: Instruction = ["reset", run.seed ?? DEFAULT_SEED];
    const saving: Instruction[] = request.save_restore ? [["save", 0], reset, ["restore", 0]] : [];
    const result = {
      choices: [] as string[],
      ending: null as string | null,
      steps: [] as object[],
    };
    const arrive = async () => {
      for (const instruction of saving) await this.perform(instruction);
      const { ending, ...step } = this.see(await this.game.observe(), flatten);
      result.ending = ending || null;
      if (!request.steps) result.steps.pop();
      result.steps.push({ ...step, offered: step.offered ?? [] });
    };

    await this.perform(reset);
    await arrive();
    for (const move of [...(run.choices ?? []), ...(run.picks ?? [])]) {
      const choice = typeof move === "string" ? move : this.picked(move);
      this.stopped = this.masks > 0 && !isMask(choice, this.masks);
      if (!this.stopped) await this.take(choice);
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
  if (!(saved instanceof Uint8Array)) return null;
  return { bytes: Buffer.from(saved).toString("base64"), buffer: Buffer.isBuffer(saved) };
}

function imported(save: Exported): unknown {
  if ("text" in save) return save.text;
  const bytes = Buffer.from(save.bytes, "base64");
  return save.buffer ? bytes : new Uint8Array(bytes);
}

function isMask(id: string, masks: number): boolean {
  return /^(0|[1-9][0-9]*)$/.test(id) && Number(id) < masks;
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

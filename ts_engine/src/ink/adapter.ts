/** inkjs behind the kit. It reports just what `twinstep_ink/bink_adapter.py` does for bink. */

import { float, type Game, type Observation, serveGame } from "../kit/index.ts";
import { placeOf, placesThatEnd, type Variant, variantOf, withoutFallback } from "./compiled.ts";
import { ERROR, inkjs, ValueType, VERSION } from "./inkjs.ts";

type Counts = Record<string, number>;
type Saved = [state: string, lines: string[], lastPlace: string, taken: string[], failed: boolean];

const ENTER = "->";
const MAX_ENTRIES = 5;
const DRAWS = 65_536;

interface State {
  visitCounts: Counts;
  turnIndices: Counts;
  turnIdx: number;
}

class Inkjs implements Game<string, Saved> {
  private story!: InstanceType<typeof inkjs.Story>;
  private state!: State;
  private placesThatEnd: string[] = [];
  private errors: string[] = [];
  private lines: string[] = [];
  private lastPlace = "";
  private variant!: Variant;
  private taken: string[] = [];
  private failed = false;

  load(program: string): void {
    this.story = new inkjs.Story(program);
    this.story.allowExternalFunctionFallbacks = true;
    this.story.onError = (message, type) => {
      if (type === ERROR) this.errors.push(message);
      else console.error(message);
    };
    this.placesThatEnd = placesThatEnd(program);
    this.variant = variantOf(program);
    const names = withoutFallback(program);
    if (names.length > 0) {
      throw new Error(
        `no fallback for EXTERNAL ${names.join(", ")}; add an ink function of the same` +
          ` name and parameters, as in \`=== function ${names[0]}(...)\``,
      );
    }
  }

  reset(seed: number): void {
    this.errors = [];
    this.taken = [];
    this.story.ResetState();
    this.story.state.storySeed = seed;
    if (this.variant.aligned) {
      this.story.variablesState.$("~shuffle", seed % DRAWS);
      this.story.variablesState.$("~draw", seed % DRAWS);
    }
    this.playOn("", {});
  }

  choose(choice: string): void {
    if (this.variant.entries.length > 0) this.taken = [...this.taken, choice];
    const path = choice.startsWith(ENTER) ? choice.slice(ENTER.length) : choice;
    if (path !== choice) this.story.ChoosePathString(path);
    else this.story.ChooseChoiceIndex(this.choiceIds().indexOf(choice));
    this.playOn(path, this.state.visitCounts);
  }

  observe(): Observation {
    const ids = this.choiceIds();
    const offered = [...ids, ...this.entries(ids)];
    const labels = this.choices().flatMap(({ text, tags }) => [
      `choice: ${text}`,
      ...(tags ?? []).map((tag) => `choice tag: ${tag}`),
    ]);
    const vars = new Map<string, unknown>([["~turn", this.state.turnIdx]]);
    for (const name of Object.keys(this.story.variablesState)) vars.set(name, this.global(name));
    for (const [path, n] of Object.entries(this.state.visitCounts)) vars.set(`~visits.${path}`, n);
    for (const [path, n] of Object.entries(this.state.turnIndices)) vars.set(`~seen.${path}`, n);
    return {
      at: ids.length > 0 ? placeOf(ids[0]) : this.lastPlace,
      vars,
      offered,
      output: [...this.lines, ...labels],
      ending: offered.length > 0 ? null : this.lastPlace,
    };
  }

  save(): Saved {
    return [this.story.state.ToJson(), this.lines, this.lastPlace, this.taken, this.failed];
  }

  restore([state, lines, lastPlace, taken, failed]: Saved): void {
    this.story.state.LoadJson(state);
    this.state = JSON.parse(this.story.state.ToJson());
    this.lines = lines;
    this.lastPlace = lastPlace;
    this.taken = taken;
    this.failed = failed;
  }

  /** Play up to the next choice, and work out the name of the ending in case there is none. */
  private playOn(choice: string, visitsBefore: Counts): void {
    this.lines = [];
    while (this.errors.length === 0 && this.story.canContinue) {
      this.lines.push(`text: ${this.story.Continue()}`);
      for (const tag of this.story.currentTags ?? []) this.lines.push(`tag: ${tag}`);
    }
    // Only a save lists the visit counts.
    this.state = JSON.parse(this.story.state.ToJson());
    const visits = this.state.visitCounts;
    const entered = this.placesThatEnd.filter((place) => visits[place] !== visitsBefore[place]);
    this.lastPlace = entered.join("+") || placeOf(choice);
    this.failed = this.errors.length > 0;
    if (this.failed) this.lastPlace = `error in ${placeOf(choice)}: ${gist(this.errors[0])}`;
  }

  /** On offer at the start, and whenever the story stops. */
  private entries(ids: string[]): string[] {
    const entered = this.taken.filter((choice) => choice.startsWith(ENTER));
    const underWay = ids.length > 0 && this.taken.length > 0;
    if (this.failed || underWay || entered.length >= MAX_ENTRIES) return [];
    return this.variant.entries.map((place) => ENTER + place).filter((id) => !entered.includes(id));
  }

  private choices() {
    return this.failed ? [] : this.story.currentChoices;
  }

  private choiceIds(): string[] {
    const seen = new Map<string, number>();
    return this.choices().map(({ pathStringOnChoice: path }) => {
      const count = (seen.get(path) ?? 0) + 1;
      seen.set(path, count);
      return count === 1 ? path : `${path}:${count}`;
    });
  }

  /** By ink's own type, which a JavaScript number does not show: 2.0 is a float, -0 may be an int. */
  private global(name: string): unknown {
    const held: unknown = this.story.variablesState.GetVariableWithName(name);
    const { valueType, value } = held as { valueType: number; value: unknown };
    switch (valueType) {
      case ValueType.Int:
        return Number.isInteger(value) ? BigInt(value as number) : value;
      case ValueType.Float:
        return float(value as number);
      case ValueType.List:
        return { list: listItems(value as Map<string, number>) };
      case ValueType.DivertTarget:
        return { divert: String(value) };
      default:
        return value;
    }
  }
}

/** Its first sentence, without the position, which each runtime words in its own way. */
function gist(error: string): string {
  return error.replace(/^RUNTIME ERROR: (\(.*?\): |'.*?' line \d+: )?/, "").split(/\.(?: |$)/)[0];
}

function listItems(list: Map<string, number>): string {
  const items = [...list].map(([key, number]) => {
    const { originName, itemName } = JSON.parse(key);
    return `${originName ?? "?"}.${itemName}=${number}`;
  });
  return items.sort().join(", ");
}

serveGame(new Inkjs(), { name: "inkjs", family: "ink/1", version: VERSION });

/** inkjs behind the kit. It reports just what `twinstep_ink/bink_adapter.py` does for bink. */

import { float, type Game, type Observation, serveGame } from "../kit/index.ts";
import { placeOf, placesThatEnd } from "./compiled.ts";
import { ERROR, inkjs, ValueType, VERSION } from "./inkjs.ts";

type Counts = Record<string, number>;
type Saved = [state: string, lines: string[], lastPlace: string];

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

  load(program: string): void {
    this.story = new inkjs.Story(program);
    this.story.allowExternalFunctionFallbacks = true;
    this.story.onError = (message, type) => {
      if (type === ERROR) this.errors.push(message);
      else console.error(message);
    };
    this.placesThatEnd = placesThatEnd(program);
  }

  reset(seed: number): void {
    this.errors = [];
    this.story.ResetState();
    this.story.state.storySeed = seed;
    this.playOn("", {});
  }

  choose(choice: string): void {
    this.story.ChooseChoiceIndex(this.choiceIds().indexOf(choice));
    this.playOn(choice, this.state.visitCounts);
  }

  observe(): Observation {
    const ids = this.choiceIds();
    const labels = this.story.currentChoices.flatMap(({ text, tags }) => [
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
      offered: ids,
      output: [...this.lines, ...labels],
      ending: ids.length > 0 ? null : this.lastPlace,
    };
  }

  save(): Saved {
    return [this.story.state.ToJson(), this.lines, this.lastPlace];
  }

  restore([state, lines, lastPlace]: Saved): void {
    this.story.state.LoadJson(state);
    this.state = JSON.parse(this.story.state.ToJson());
    this.lines = lines;
    this.lastPlace = lastPlace;
  }

  /** Play up to the next choice, and work out the name of the ending in case there is none. */
  private playOn(choice: string, visitsBefore: Counts): void {
    this.lines = [];
    while (this.story.canContinue) {
      this.lines.push(`text: ${this.story.Continue()}`);
      if (this.errors.length > 0) throw new Error(this.errors[0]);
      for (const tag of this.story.currentTags ?? []) this.lines.push(`tag: ${tag}`);
    }
    // Only a save lists the visit counts.
    this.state = JSON.parse(this.story.state.ToJson());
    const visits = this.state.visitCounts;
    const entered = this.placesThatEnd.filter((place) => visits[place] !== visitsBefore[place]);
    this.lastPlace = entered.join("+") || placeOf(choice);
  }

  private choiceIds(): string[] {
    const seen = new Map<string, number>();
    return this.story.currentChoices.map(({ pathStringOnChoice: path }) => {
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

function listItems(list: Map<string, number>): string {
  const items = [...list].map(([key, number]) => {
    const { originName, itemName } = JSON.parse(key);
    return `${originName ?? "?"}.${itemName}=${number}`;
  });
  return items.sort().join(", ");
}

serveGame(new Inkjs(), { name: "inkjs", family: "ink/1", version: VERSION });

/** The state of one play through a story, and how choices change it. */

import { holds, read } from "./conditions.ts";
import type { Choice, Effects, Story, StoryNode } from "./story.ts";

/** Taking a choice changes a state in place, so that a step costs the same however long the run. */
export interface State {
  node: StoryNode;
  readonly vars: Map<string, number>;
  readonly flags: Map<string, number>;
  readonly items: Map<string, number>;
  readonly path: string[];
}

export type RefusalCode = "story_ended" | "unknown_choice" | "choice_unavailable";

export class ChoiceRefused extends Error {
  override readonly name = "ChoiceRefused";
  readonly code: RefusalCode;

  constructor(code: RefusalCode, choiceId: string, nodeId: string) {
    super(`cannot take ${JSON.stringify(choiceId)} at ${nodeId}: ${code}`);
    this.code = code;
  }
}

export function initialState(story: Story): State {
  return {
    node: findNode(story, story.start),
    vars: new Map(story.vars),
    flags: new Map(),
    items: new Map(),
    path: [story.start],
  };
}

/** The choices on offer, in file order. */
export function offeredChoices(state: State): Choice[] {
  if (state.node.ending !== null) return [];
  return state.node.choices.filter((choice) => isAvailable(choice, state));
}

/** Take a choice by its id, or throw ChoiceRefused and leave the state as it was. */
export function choose(story: Story, state: State, id: string): void {
  const { node } = state;
  if (node.ending !== null) throw new ChoiceRefused("story_ended", id, node.id);
  const choice = node.choices.find((listed) => listed.id === id);
  if (choice === undefined) throw new ChoiceRefused("unknown_choice", id, node.id);
  if (!isAvailable(choice, state)) throw new ChoiceRefused("choice_unavailable", id, node.id);
  take(story, state, choice);
}

/** Take a choice that is known to be on offer. */
export function take(story: Story, state: State, choice: Choice): void {
  applyEffects(choice.effects, state);
  state.node = findNode(story, choice.goto);
  state.path.push(choice.goto);
}

/** The state that these choices lead to from the start. Throws ChoiceRefused. */
export function replay(story: Story, ids: Iterable<string>): State {
  const state = initialState(story);
  for (const id of ids) choose(story, state, id);
  return state;
}

/** The whole state as JSON text. */
export function saveState(state: State): string {
  return JSON.stringify({
    node: state.node.id,
    vars: [...state.vars],
    flags: [...state.flags],
    items: [...state.items],
    path: state.path,
  });
}

/** The state that `saveState` wrote for this story. */
export function restoreState(story: Story, text: string): State {
  const saved = JSON.parse(text);
  return {
    node: findNode(story, saved.node),
    vars: new Map(saved.vars),
    flags: new Map(saved.flags),
    items: new Map(saved.items),
    path: saved.path,
  };
}

function isAvailable(choice: Choice, state: State): boolean {
  return choice.when === null || holds(choice.when, state);
}

function applyEffects(effects: Effects, { vars, flags, items }: State): void {
  for (const [name, amount] of effects.set) flags.set(name, amount);
  for (const [name, amount] of effects.add) vars.set(name, clamp(read(vars, name) + amount));
  for (const [name, amount] of effects.grant) items.set(name, amount);
  for (const name of effects.revoke) items.set(name, 0);
}

function clamp(value: number): number {
  return Math.min(100, Math.max(0, value));
}

function findNode(story: Story, id: string): StoryNode {
  const node = story.nodes.get(id);
  if (node === undefined) throw new RangeError(`the story has no node ${JSON.stringify(id)}`);
  return node;
}

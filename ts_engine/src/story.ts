/** A story as the engine holds it, and how one is read from its text. */

import type { Condition } from "./conditions.ts";
import { type Problem, StoryError } from "./problems.ts";
import { checkStory } from "./validate.ts";

export interface Story {
  readonly start: string;
  /** Each variable and the value at which it begins. */
  readonly vars: ReadonlyMap<string, number>;
  readonly nodes: ReadonlyMap<string, StoryNode>;
}

export interface StoryNode {
  readonly id: string;
  readonly ending: string | null;
  readonly choices: readonly Choice[];
}

export interface Choice {
  readonly id: string;
  readonly goto: string;
  readonly when: Condition | null;
  readonly effects: Effects;
}

export interface Effects {
  readonly set: Amounts;
  readonly add: Amounts;
  readonly grant: Amounts;
  readonly revoke: readonly string[];
}

export type Amounts = readonly (readonly [name: string, amount: number])[];

// The shape of a file that has passed validation.
type NameList = string[] | Record<string, unknown>;
type FileAmounts = Record<string, number | boolean>;

interface StoryFile {
  meta: { start: string };
  state: { vars: NameList };
  characters: { id: string; affinity: { init: number } }[];
  dialogue: FileNode[];
}

interface FileNode {
  id: string;
  ending?: string | null;
  choices?: FileChoice[] | null;
}

interface FileChoice {
  id: string;
  goto: string;
  when?: Condition | null;
  effects?: {
    set?: FileAmounts | null;
    add?: FileAmounts | null;
    grant?: FileAmounts | null;
    revoke?: NameList | null;
  } | null;
}

/** Read a story from its JSON text. Throws a StoryError that lists every problem. */
export function loadStory(text: string): Story {
  const { file, problems } = checkStory(text);
  if (problems.length > 0) throw new StoryError(problems);
  return readStory(file as StoryFile);
}

/** Every problem in a story's text, each with its place. A valid story has none. */
export function validateStory(text: string): Problem[] {
  return checkStory(text).problems;
}

function readStory(file: StoryFile): Story {
  const declared = new Set(readNames(file.state.vars));
  const vars = new Map<string, number>();
  for (const character of file.characters) {
    if (declared.has(character.id)) vars.set(character.id, readNumber(character.affinity.init));
  }
  const nodes = new Map(file.dialogue.map((node) => [node.id, readNode(node)]));
  return { start: file.meta.start, vars, nodes };
}

function readNode(node: FileNode): StoryNode {
  return {
    id: node.id,
    // An ending of "" is no ending.
    ending: node.ending || null,
    choices: (node.choices ?? []).map(readChoice),
  };
}

function readChoice(choice: FileChoice): Choice {
  const effects = choice.effects ?? {};
  return {
    id: choice.id,
    goto: choice.goto,
    when: choice.when ?? null,
    effects: {
      set: readAmounts(effects.set ?? {}),
      add: readAmounts(effects.add ?? {}),
      grant: readAmounts(effects.grant ?? {}),
      revoke: readNames(effects.revoke ?? []),
    },
  };
}

function readNames(list: NameList): string[] {
  return Array.isArray(list) ? list : Object.keys(list);
}

function readAmounts(amounts: FileAmounts): Amounts {
  return Object.entries(amounts).map(([name, amount]) => [name, readNumber(amount)]);
}

function readNumber(value: number | boolean): number {
  // Adding 0 turns -0 into 0.
  return Number(value) + 0;
}

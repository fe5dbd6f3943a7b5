/** Sampling: paths through a story, each choice made by a strategy. */

import { DEFAULT_SEED, Minstd } from "./prng.ts";
import { initialState, offeredChoices, type State, take } from "./state.ts";
import type { Choice, Story } from "./story.ts";

export const DEFAULT_MAX_STEPS = 200;

/** What a strategy may use at one step. */
export interface Turn {
  readonly state: State;
  /** Never empty. */
  readonly offered: readonly Choice[];
  /** Whether any step of this sample has walked an offered choice's edge. */
  readonly isWalked: (choice: Choice) => boolean;
  /** Choose among candidates with one draw of the sample's generator. */
  readonly drawFrom: (candidates: readonly Choice[]) => Choice;
}

/** Gives the offered choice to take. */
export type Strategy = (turn: Turn) => Choice;

export function deterministic({ offered }: Turn): Choice {
  return offered[0];
}

export function random({ offered, drawFrom }: Turn): Choice {
  return drawFrom(offered);
}

export function greedy({ offered, drawFrom }: Turn): Choice {
  const best = offered.reduce((largest, choice) => Math.max(largest, gain(choice)), -Infinity);
  return drawFrom(offered.filter((choice) => gain(choice) === best));
}

export function cover({ offered, isWalked, drawFrom }: Turn): Choice {
  const fresh = offered.filter((choice) => !isWalked(choice));
  return drawFrom(fresh.length > 0 ? fresh : offered);
}

export const STRATEGIES: ReadonlyMap<string, Strategy> = new Map(
  Object.entries({ deterministic, random, greedy, cover }),
);

export interface SampleOptions {
  readonly count: number;
  readonly seed?: number;
  readonly maxSteps?: number;
}

export interface Sample {
  /** The choice ids of each path. */
  readonly runs: string[][];
  /** The generator's state after the last draw. */
  readonly nextSeed: number;
}

/** Walk `count` paths, one after another, on one generator. */
export function sample(story: Story, strategy: Strategy, options: SampleOptions): Sample {
  const { count, seed = DEFAULT_SEED, maxSteps = DEFAULT_MAX_STEPS } = options;
  const generator = new Minstd(seed);
  const walked = new Set<string>();

  function drawFrom(candidates: readonly Choice[]): Choice {
    return candidates[generator.draw() % candidates.length];
  }

  function walk(): string[] {
    const state = initialState(story);
    const isWalked = (choice: Choice) => walked.has(edge(state, choice));
    const ids: string[] = [];
    while (ids.length < maxSteps) {
      const offered = offeredChoices(state);
      if (offered.length === 0) break;
      const choice = strategy({ state, offered, isWalked, drawFrom });
      if (!offered.includes(choice)) throw new RangeError("a strategy must give an offered choice");
      walked.add(edge(state, choice));
      take(story, state, choice);
      ids.push(choice.id);
    }
    return ids;
  }

  const runs = Array.from({ length: count }, walk);
  return { runs, nextSeed: generator.state };
}

function gain(choice: Choice): number {
  return choice.effects.add.reduce((sum, [, amount]) => sum + amount, 0);
}

function edge(state: State, choice: Choice): string {
  // No name holds ">", so two edges never share a key.
  return `${state.node.id}>${choice.goto}`;
}

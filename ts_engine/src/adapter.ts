/** The engine behind the protocol: `node adapter.js`. */

import { canonicalString } from "./canonical.ts";
import { digest } from "./digest.ts";
import { OpError, type PlayRequest, type Run, serve } from "./kit/index.ts";
import { Minstd } from "./prng.ts";
import { StoryError } from "./problems.ts";
import {
  ChoiceRefused,
  choose,
  initialState,
  offeredChoices,
  type RefusalCode,
  restoreState,
  type State,
  saveState,
  take,
} from "./state.ts";
import { loadStory, type Story } from "./story.ts";
import { STRATEGIES, sample } from "./strategies.ts";

let loaded: Story | undefined;

function loadedStory(): Story {
  if (loaded === undefined) throw new OpError("not_loaded", "no story is loaded");
  return loaded;
}

function readProgram(program: string): Story {
  try {
    return loadStory(program);
  } catch (error) {
    throw error instanceof StoryError ? new OpError("invalid_story", error.message) : error;
  }
}

/** Keys are kept, since building them anew is the largest cost of reporting a step. */
function keysWith(prefix: string): (name: string) => string {
  const keys = new Map<string, string>();
  return (name) => {
    if (!keys.has(name)) keys.set(name, prefix + name);
    return keys.get(name) as string;
  };
}

// The prefixes keep a name such as `__proto__` from meaning anything to an object.
const affKey = keysWith("aff.");
const flagKey = keysWith("flag.");
const itemKey = keysWith("item.");

function describe(state: State): object {
  const vars: Record<string, number> = {};
  for (const [name, value] of state.vars) vars[affKey(name)] = value;
  for (const [name, value] of state.flags) if (value !== 0) vars[flagKey(name)] = value;
  for (const [name, value] of state.items) if (value !== 0) vars[itemKey(name)] = value;
  return { at: state.node.id, vars, offered: offeredChoices(state).map((choice) => choice.id) };
}

function playRun(story: Story, run: Run, request: PlayRequest): object {
  let state = initialState(story);
  let error: { code: RefusalCode } | undefined;
  const choices: string[] = [];
  const steps: object[] = [];

  function arrive(): void {
    if (request.save_restore) state = restoreState(story, saveState(state));
    if (request.steps) steps.push(describe(state));
  }

  arrive();
  try {
    for (const id of run.choices ?? []) {
      choose(story, state, id);
      choices.push(id);
      arrive();
    }
    for (const pick of run.picks ?? []) {
      const offered = offeredChoices(state);
      if (offered.length === 0) break;
      const choice = offered[pick % offered.length];
      take(story, state, choice);
      choices.push(choice.id);
      arrive();
    }
  } catch (refusal) {
    if (!(refusal instanceof ChoiceRefused)) throw refusal;
    error = { code: refusal.code };
  }
  if (!request.steps) steps.push(describe(state));

  const canonical = canonicalString(state);
  return { choices, ending: state.node.ending, canonical, digest: digest(canonical), steps, error };
}

serve(
  { name: "typescript", version: "0.1.0", family: "story/1", features: ["save_restore"] },
  {
    digest(request: { texts: string[] }) {
      return { digests: request.texts.map((text) => digest(text)) };
    },
    prng(request: { seed: number; count: number }) {
      const generator = new Minstd(request.seed);
      return { draws: Array.from({ length: request.count }, () => generator.draw()) };
    },
    load(request: { program: string }) {
      loaded = readProgram(request.program);
      return {};
    },
    play(request: PlayRequest) {
      const story = loadedStory();
      return { runs: request.runs.map((run) => playRun(story, run, request)) };
    },
    sample(request: { strategy: string; count: number; seed: number; max_steps: number }) {
      const strategy = STRATEGIES.get(request.strategy);
      if (strategy === undefined) throw new OpError("unknown_strategy", request.strategy);
      const options = { count: request.count, seed: request.seed, maxSteps: request.max_steps };
      const { runs, nextSeed } = sample(loadedStory(), strategy, options);
      return { runs, next_seed: nextSeed };
    },
    validate(request: { program: string }) {
      readProgram(request.program);
      return {};
    },
  },
);

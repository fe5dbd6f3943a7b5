/** The `story/1` engine, for a game to embed. It has no dependency and uses no Node API. */

export { canonicalString } from "./canonical.ts";
export type { Comparator, Condition } from "./conditions.ts";
export { digest } from "./digest.ts";
export { DEFAULT_SEED, Minstd } from "./prng.ts";
export { type Problem, StoryError } from "./problems.ts";
export type { RefusalCode, State } from "./state.ts";
export {
  ChoiceRefused,
  choose,
  initialState,
  offeredChoices,
  replay,
  restoreState,
  saveState,
} from "./state.ts";
export type { Amounts, Choice, Effects, Story, StoryNode } from "./story.ts";
export { loadStory, validateStory } from "./story.ts";
export type { Sample, SampleOptions, Strategy, Turn } from "./strategies.ts";
export {
  cover,
  DEFAULT_MAX_STEPS,
  deterministic,
  greedy,
  random,
  STRATEGIES,
  sample,
} from "./strategies.ts";

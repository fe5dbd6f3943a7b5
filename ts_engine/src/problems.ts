/** How a fault in a story is reported. */

export interface Problem {
  /** The rule that the story breaks, such as `invalid.reference`. */
  readonly rule: string;
  /** A path from the whole story, `$`, such as `$.dialogue[0].choices[2].goto`. */
  readonly place: string;
  readonly message: string;
}

const PROBLEMS_IN_MESSAGE = 20;

export class StoryError extends Error {
  override readonly name = "StoryError";
  readonly problems: readonly Problem[];

  constructor(problems: readonly Problem[]) {
    super(describeProblems(problems));
    this.problems = problems;
  }
}

/** The first problems, one on each line. */
function describeProblems(problems: readonly Problem[]): string {
  const lines = problems
    .slice(0, PROBLEMS_IN_MESSAGE)
    .map(({ rule, place, message }) => `${place}: ${message} (${rule})`);
  if (problems.length > lines.length) lines.push(`and ${problems.length - lines.length} more`);
  return lines.join("\n");
}

/** The place of an object's member or an array's element. */
export function inside(place: string, key: string | number): string {
  const isPlain = typeof key === "string" && /^[A-Za-z_]\w*$/.test(key);
  return isPlain ? `${place}.${key}` : `${place}[${JSON.stringify(key)}]`;
}

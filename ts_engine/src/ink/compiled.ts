/**
 * What the adapter reads from a compiled story, to name places and endings.
 *
 * A container is an array of content whose last element holds its named children and its flags.
 */

type Container = unknown[];

/** The knots and stitches that hold an `-> END`. */
export function placesThatEnd(program: string): string[] {
  const places = children(JSON.parse(program).root).flatMap(([knot, container]) => [
    [knot, container] as const,
    ...children(container).map(([stitch, inner]) => [`${knot}.${stitch}`, inner] as const),
  ]);
  return places
    .filter(([, container]) => ends(container.slice(0, -1)))
    .map(([name]) => name)
    .sort();
}

/** What a variant of the story asks of the adapter. */
export interface Variant {
  /** The places to enter as a game's code would. */
  entries: string[];
  /** Whether to set the runtimes' known disagreements aside. */
  aligned: boolean;
}

export function variantOf(program: string): Variant {
  return { entries: [], aligned: false, ...JSON.parse(program).twinstep };
}

/** The `EXTERNAL` functions that the story calls and does not define. */
export function withoutFallback(program: string): string[] {
  const externals = new Set<string>();
  const { root } = JSON.parse(program, (key, value) => {
    if (key === "x()") externals.add(value);
    return value;
  });
  for (const [name] of children(root)) externals.delete(name);
  return [...externals].sort();
}

/** The knot or stitch that a path lies in. */
export function placeOf(path: string): string {
  return path.replace(/(^|\.)[0-9]+(\..*)?$/, "") || "(top)";
}

function children(container: Container): [string, Container][] {
  return Object.entries(container.at(-1) ?? {}).filter((entry): entry is [string, Container] =>
    Array.isArray(entry[1]),
  );
}

function ends(content: unknown[]): boolean {
  return content.some((node) =>
    Array.isArray(node)
      ? ends([...node.slice(0, -1), ...children(node).map(([, child]) => child)])
      : node === "end",
  );
}

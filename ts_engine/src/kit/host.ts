/**
 * What the kit needs from the program that runs it. The rest of the kit is plain JavaScript.
 *
 * In a browser and in `jsc`, twinstep sets `twinstepHost` before it imports the adapter.
 */

import { nodeHost } from "./node.ts";

export interface Connection {
  readonly lines: AsyncIterable<string>;
  /** Send text to twinstep, and wait until all of it is written. */
  write(text: string): Promise<void> | void;
  /** End the engine, without waiting for any timer or socket that the game left open. */
  exit(): void;
}

export interface Host {
  connect(): Promise<Connection>;
  /** Give the path of a file that a stack trace names, or null if it is the host's own. */
  pathOf(address: string): string | null;
  /** Tell whether a typed array has only its elements, more quickly than by listing them. */
  hasOnlyElements?(array: NodeJS.TypedArray): boolean;
}

export const host: Host = (globalThis as { twinstepHost?: Host }).twinstepHost ?? nodeHost();

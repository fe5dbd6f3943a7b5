/** The serving loop: one JSON request on each line of input, one reply on each line of output. */

import { host } from "./host.ts";

export interface Hello {
  readonly name: string;
  readonly family: string;
  readonly version?: string;
  readonly features?: readonly string[];
  readonly buttons?: readonly string[];
  readonly inputs?: object;
  readonly functions?: readonly string[];
  readonly language?: string;
}

export interface Run {
  readonly choices?: readonly string[];
  readonly picks?: readonly number[];
  readonly seed?: number;
}

/** The request of the op `play`, for an engine that implements the ops itself. */
export interface PlayRequest {
  readonly runs: readonly Run[];
  readonly steps: boolean;
  readonly save_restore?: boolean;
}

/** Gives the reply to a request, less its `id`. `never` lets each declare its own request type. */
export type Handler = (request: never) => object | Promise<object>;

/** Thrown by a handler to reply with an error. */
export class OpError extends Error {
  override readonly name = "OpError";
  readonly code: string;

  constructor(code: string, message: string) {
    super(message);
    this.code = code;
  }
}

/** Answer requests until the input ends, then end the process. */
export function serve(hello: Hello, handlers: Readonly<Record<string, Handler>>): void {
  // A Map, so that an inherited name such as `constructor` is no op.
  const ops = new Map(Object.entries(handlers));
  const greeting = { protocol: 1, features: [], ...hello, ops: [...ops.keys()] };
  ops.set("hello", () => greeting);
  void answerAll(ops);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

async function answerAll(ops: ReadonlyMap<string, Handler>): Promise<void> {
  const connection = await host.connect();
  for await (const line of connection.lines) {
    if (line.trim() === "") continue;
    const reply = await answer(line, ops);
    await connection.write(`${reply}\n`);
  }
  connection.exit();
}

async function answer(line: string, ops: ReadonlyMap<string, Handler>): Promise<string> {
  let id: unknown = null;
  try {
    const request = parseRequest(line);
    id = request.id ?? null;
    const handler = ops.get(request.op);
    if (handler === undefined) {
      throw new OpError("unknown_op", `unknown op ${JSON.stringify(request.op)}`);
    }
    return JSON.stringify({ id, ...(await handler(request as never)) });
  } catch (error) {
    const expected = error instanceof OpError;
    if (!expected) console.error(error);
    // Half a surrogate pair would make the reply unreadable to a strict JSON parser.
    const message = messageOf(error).replace(/\p{Surrogate}/gu, "\ufffd");
    return JSON.stringify({ id, error: { code: expected ? error.code : "engine_error", message } });
  }
}

function parseRequest(line: string): { id?: unknown; op: string } {
  try {
    const request = JSON.parse(line);
    if (typeof request === "object" && request !== null) return request;
  } catch (error) {
    throw new OpError("bad_request", messageOf(error));
  }
  throw new OpError("bad_request", "a request is a JSON object");
}

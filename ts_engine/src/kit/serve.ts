/** The serving loop: one JSON request on each line of input, one reply on each line of output. */

import { connect } from "node:net";

const LF = 0x0a;

export interface Hello {
  readonly name: string;
  readonly family: string;
  readonly version?: string;
  readonly features?: readonly string[];
  readonly buttons?: readonly string[];
  readonly inputs?: object;
  readonly functions?: readonly string[];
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

// Taken out of the environment, so that a program which the game starts does not connect too.
const port = process.env.TWINSTEP_PORT;
delete process.env.TWINSTEP_PORT;

const writeStdout = process.stdout.write.bind(process.stdout);
// Claimed on import as well as in `serve`, because modules may print while they load.
if (process.env.TWINSTEP_ENGINE && !port) claimStdout();

/** Standard output carries replies alone. */
function claimStdout(): void {
  process.stdout.write = process.stderr.write.bind(process.stderr);
}

/** Answer requests until the input ends, then end the process. */
export function serve(hello: Hello, handlers: Readonly<Record<string, Handler>>): void {
  // A Map, so that an inherited name such as `constructor` is no op.
  const ops = new Map(Object.entries(handlers));
  const greeting = { protocol: 1, features: [], ...hello, ops: [...ops.keys()] };
  ops.set("hello", () => greeting);
  const socket = port ? connect({ port: Number(port), host: "127.0.0.1", noDelay: true }) : null;
  if (!socket) claimStdout();
  // Nobody is left to read a reply.
  (socket ?? process.stdout).on("error", () => process.exit(1));
  void answerAll(ops, socket ?? process.stdin, socket ? socket.write.bind(socket) : writeStdout);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

async function answerAll(
  ops: ReadonlyMap<string, Handler>,
  input: AsyncIterable<Buffer>,
  write: (line: string, written: () => void) => void,
): Promise<void> {
  for await (const line of readLines(input)) {
    if (line.trim() === "") continue;
    const reply = await answer(line, ops);
    // The callback comes once all of the reply is written, however often the pipe fills.
    await new Promise<void>((written) => write(`${reply}\n`, written));
  }
  // Let the log drain, but wait for no timer or socket that the game left open.
  process.stderr.write("", () => process.exit(0));
}

/** Split on LF alone. A line is decoded whole, since a character may straddle two chunks. */
async function* readLines(input: AsyncIterable<Buffer>): AsyncGenerator<string> {
  let pieces: Buffer[] = [];
  for await (const chunk of input) {
    let start = 0;
    for (let end = chunk.indexOf(LF); end !== -1; end = chunk.indexOf(LF, start)) {
      pieces.push(chunk.subarray(start, end));
      yield Buffer.concat(pieces).toString("utf8");
      pieces = [];
      start = end + 1;
    }
    pieces.push(chunk.subarray(start));
  }
  yield Buffer.concat(pieces).toString("utf8");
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

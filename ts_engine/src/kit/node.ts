/** The host layer for Node, Bun and Deno. It imports Node's modules late, as a browser has none. */

import type { Host } from "./host.ts";

const LF = 0x0a;

export function nodeHost(): Host {
  // Taken out of the environment, so that a program which the game starts does not connect too.
  const port = process.env.TWINSTEP_PORT;
  delete process.env.TWINSTEP_PORT;

  const writeStdout = process.stdout.write.bind(process.stdout);
  // Claimed on import as well as on connecting, because modules may print while they load.
  if (process.env.TWINSTEP_ENGINE && !port) claimStdout();

  let fileURLToPath = (address: string) => address;
  const host: Host = {
    async connect() {
      if (!port) claimStdout();
      ({ fileURLToPath } = await import("node:url"));
      const { isDeepStrictEqual } = await import("node:util");
      // Bun's comparison looks at the elements alone.
      if (!process.versions.bun) {
        host.hasOnlyElements = (array) => isDeepStrictEqual(array, array.subarray());
      }
      const address = { port: Number(port), host: "127.0.0.1", noDelay: true };
      const socket = port ? (await import("node:net")).connect(address) : null;
      // Nobody is left to read a reply.
      (socket ?? process.stdout).on("error", () => process.exit(1));
      const write = socket ? socket.write.bind(socket) : writeStdout;
      return {
        lines: readLines(socket ?? process.stdin),
        // The callback comes once all of the text is written, however often the pipe fills.
        write: (text) => new Promise((written) => write(text, () => written())),
        exit: () => process.stderr.write("", () => process.exit(0)),
      };
    },
    pathOf(address) {
      if (/^(node|ext|internal):|^(native|unknown)$/.test(address)) return null;
      return address.startsWith("file:") ? fileURLToPath(address) : address;
    },
  };
  return host;
}

/** Send prints to standard error, since standard output carries replies alone. */
function claimStdout(): void {
  process.stdout.write = process.stderr.write.bind(process.stderr);
  if (process.versions.bun || process.versions.deno) {
    // Their consoles do not write through `process.stdout`.
    const modules = process as { getBuiltinModule?(name: string): Console };
    const Diverted = modules.getBuiltinModule?.("node:console").Console ?? console.Console;
    Object.assign(console, new Diverted(process.stderr));
  }
}

/** Split on LF alone. A line is decoded whole, since a character may straddle two chunks. */
async function* readLines(input: AsyncIterable<Buffer>): AsyncGenerator<string> {
  const { Buffer } = await import("node:buffer");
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

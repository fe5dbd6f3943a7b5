"""Compiles the tests' ink stories in one Node process, in place of a new one for each.

Starting Node and loading inkjs is nearly all of a small story's cost. The process runs the real
compiler script once for each story, so the result is the same.
"""

import atexit
import json
import subprocess
from functools import cache

from twinstep.engines.spec import node
from twinstep.families.ink.family import _compile as compile_in_new_process
from twinstep.resources import typescript_build

# Each reply is a line, which holds what the script wrote. A new query makes Node run it again.
SERVER = """
import { createInterface } from "node:readline";

let count = 0;
for await (const line of createInterface({ input: process.stdin })) {
  const [path, source] = JSON.parse(line);
  process.argv[2] = path;
  Object.defineProperty(process, "stdin", { value: [Buffer.from(source)] });
  await import(`${process.argv[1]}?${count++}`);
  console.log();
}
"""


def compile_story(path, source):
    """A story that does not compile gets a new process, which reports its errors."""
    server = _server()
    server.stdin.write(json.dumps([str(path.absolute()), source]).encode() + b"\n")
    server.stdin.flush()
    return server.stdout.readline().decode().rstrip("\n") or compile_in_new_process(path, source)


@cache
def _server():
    script = (typescript_build() / "ink/compile.js").as_uri()
    server = subprocess.Popen(
        [node(), "--input-type=module", "--eval", SERVER, script],
        cwd="/",
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    )
    atexit.register(server.communicate)
    return server

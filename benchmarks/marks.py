"""What `mark` costs while it is off: `python -m benchmarks.marks [CALLS]`."""

import json
import subprocess
import sys
import time
import timeit

from twinstep.engines.spec import node
from twinstep.resources import typescript_build
from twinstep_kit import mark

REPEATS = 5
DRAW = "s = s * 48271 % 2147483647"
JAVASCRIPT = """
const { mark } = await import(%(module)s);
function plain() { let s = 1; for (let n = 0; n < %(calls)d; n++) { %(draw)s; } return s; }
function marked() {
  let s = 1; for (let n = 0; n < %(calls)d; n++) { %(draw)s; s = mark("rand", s); } return s;
}
const best = (loop) => Math.min(...Array.from({ length: %(repeats)d }, () => {
  const start = process.cpuUsage();
  globalThis.kept = loop();
  return process.cpuUsage(start).user / 1e6;
}));
console.log(JSON.stringify([best(plain), best(marked)]));
"""


def in_python(calls: int) -> list[float]:
    bodies = DRAW, f"{DRAW}; s = mark('rand', s)"
    timers = (timeit.Timer(body, "s = 1", time.process_time, {"mark": mark}) for body in bodies)
    return [min(timer.repeat(REPEATS, calls)) for timer in timers]


def in_javascript(calls: int) -> list[float]:
    module = json.dumps((typescript_build() / "kit/mark.js").as_uri())
    script = JAVASCRIPT % {"module": module, "calls": calls, "draw": DRAW, "repeats": REPEATS}
    output = subprocess.check_output([node(), "--input-type=module", "-e", script])
    return [*json.loads(output)]


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 2_000_000
    for language, measure in (("Python", in_python), ("JavaScript", in_javascript)):
        plain, marked = (seconds / count * 1e9 for seconds in measure(count))
        print(f"{language}: a draw takes {plain:.1f} ns, and {marked:.1f} ns with a mark")

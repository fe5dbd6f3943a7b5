"""Structured inputs against masks, on one game: python -m benchmarks.inputs [PATHS [ROUNDS]]

The game is the skirmish example. With masks, its adapters turn each mask into two orders.
"""

import shlex
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from twinstep.families.registry import resolve_engines

from .measure import ROOT, machine, twinstep

EXAMPLE = ROOT / "examples/skirmish"
SCRIPT = "build/examples/skirmish/skirmish.js"
# Each player has a byte, which names a unit, and a target or a place.
WITH_MASKS = {
    "skirmish.py": (
        "    serve_game(Skirmish(),",
        """
    class Masks(Skirmish):
        def order(self, byte):
            units = self.units
            unit, other = units[byte % 8 % len(units)].id, byte >> 3 & 7
            if byte & 64:
                return {"order": "attack", "unit": unit, "target_id": units[other % len(units)].id}
            return {"order": "move", "unit": unit, "x": other * 8, "y": 30} if byte & 128 else None

        def choose(self, mask):
            super().choose([self.order(mask & 255), self.order(mask >> 8)])

    serve_game(Masks(), name="python", family="skirmish/1", buttons=[*"abcdefghijklmnop"])
""",
    ),
    SCRIPT: (
        "serveGame(new Skirmish(),",
        """
class Masks extends Skirmish {
  order(byte) {
    const { units } = this, unit = units[(byte % 8) % units.length].id, other = (byte >> 3) & 7;
    if (byte & 64) return { order: "attack", unit, target_id: units[other % units.length].id };
    return byte & 128 ? { order: "move", unit, x: other * 8, y: 30 } : null;
  }
  choose(mask) {
    super.choose([this.order(mask & 255), this.order(mask >> 8)]);
  }
}
serveGame(new Masks(), { name: "ts", family: "skirmish/1", buttons: [..."abcdefghijklmnop"] });
""",
    ),
}


def engines(folder: Path, commands: dict[str, list[str]]) -> list[str]:
    words = {name: [program, str(folder / file)] for name, (program, file) in commands.items()}
    return [f"--engine={name}={shlex.join(command)}" for name, command in words.items()]


def main(paths: int = 5_000, rounds: int = 3) -> None:
    specs = resolve_engines(config=EXAMPLE / "twinstep.toml")
    commands = {spec.name: [*spec.command] for spec in specs}
    with tempfile.TemporaryDirectory() as scratch:
        masks = Path(shutil.copytree(EXAMPLE, Path(scratch, "masks")))
        (masks / "package.json").write_text('{"type":"module"}')
        for file, (last_line, ending) in WITH_MASKS.items():
            (masks / file).write_text((masks / file).read_text().partition(last_line)[0] + ending)
        rates: dict[Path, list[float]] = {EXAMPLE: [], masks: []}
        for _ in range(rounds):
            for folder, measured in rates.items():
                options = ["--paths", paths, "--explore", 0, *engines(folder, commands)]
                job = twinstep("diff", EXAMPLE / "field.json", *options)
                measured.append(job.report["covered"][0]["steps"] / job.seconds)
    structured, masked = map(statistics.median, rates.values())
    print(f"{paths:,} runs, the median of {rounds}; {machine()}")
    print(f"structured inputs: {structured:,.0f} steps a second")
    print(f"masks: {masked:,.0f} steps a second")
    print(f"structured inputs reach {structured / masked:.2f} of the speed of masks")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

"""How many of the catalogue's faults `twinstep fuzz` finds with no golden suite.

python -m benchmarks.fuzz_faults [--no-shrink] [FAULT...]

--no-shrink judges the same stories and stops at the first failure, in a fraction of the time.
"""

import statistics
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from twinstep.engines.pool import open_pool
from twinstep.families.registry import resolve_engines
from twinstep.families.story.faults.fault import CONTROLS, Fault, catalogue, faulty_engine
from twinstep.families.story.fuzz.units import FuzzUnit, judge_fuzz_unit
from twinstep.jobs.fuzz import FuzzSettings, fuzz
from twinstep.model.runs import DEFAULT_SEED

# A longer job starts with the stories of a shorter one, and so has the same first finding.
BUDGETS = (2, 8, 25, FuzzSettings.stories)
STATE_AND_ORDERING = "state and ordering"


@dataclass(frozen=True)
class Catch:
    story: int
    characters: int | None = None
    choices: int | None = None


def group_of(fault: Fault) -> str:
    topic = fault.rule.partition(".")[0]
    if topic in ("invalid", "validate"):
        return "validation"
    if topic in ("protocol", "load", "play"):
        return "protocol"
    # No valid story puts the bytes that an advisory fault gets wrong into a digest.
    return "digest op only" if fault.advisory else STATE_AND_ORDERING


def hunt(fault: Fault) -> Catch | None:
    with faulty_engine(fault) as engine, tempfile.TemporaryDirectory() as out:
        for stories in BUDGETS:
            report = fuzz(stories=stories, out=out, engines=["python", engine.options[-1]])
            for finding in report.findings:
                if finding.engine == engine.name:
                    text = Path(finding.program).read_text("utf-8") if finding.program else ""
                    return Catch(finding.run or 0, len(text), len(finding.choices or ()))
            if not report.ok:
                raise SystemExit(f"{fault.name}: {report.errors or report.findings}")
    return None


def hunt_without_shrinking(fault: Fault) -> Catch | None:
    with faulty_engine(fault) as engine, open_pool([*resolve_engines(["python"]), engine]) as pool:
        if pool.start():
            return Catch(0)
        for number in range(FuzzSettings.stories):
            unit = FuzzUnit(DEFAULT_SEED, range(number, number + 1), FuzzSettings.paths)
            if any(f.finding.engine == engine.name for f in judge_fuzz_unit(pool, unit).failures()):
                return Catch(number)
    return None


def summary(group: str, catches: dict[str, Catch | None]) -> str:
    found = [catch for catch in catches.values() if catch]
    lines = [f"{group}: found {len(found)} of {len(catches)}"]
    if missed := [name for name, catch in catches.items() if not catch]:
        lines.append(f"  missed: {', '.join(missed)}")
    shrunk = [catch for catch in found if catch.characters]
    for label, values in (
        ("stories until found", [catch.story + 1 for catch in found]),
        ("characters of the shrunk story", [catch.characters or 0 for catch in shrunk]),
        ("choices of the shrunk run", [catch.choices or 0 for catch in shrunk]),
    ):
        if values:
            lines.append(f"  {label}: median {statistics.median(values):g}, most {max(values)}")
    return "\n".join(lines)


def main(words: list[str]) -> int:
    search = hunt_without_shrinking if "--no-shrink" in words else hunt
    names = [word for word in words if word != "--no-shrink"]
    faults = [fault for fault in catalogue() if not names or fault.name in names]
    if unknown := set(names) - {fault.name for fault in faults}:
        raise SystemExit(f"no such fault: {', '.join(sorted(unknown))}")
    if not names and search(CONTROLS[0]):
        raise SystemExit("an engine with no fault fails, so nothing can be measured")
    groups: dict[str, dict[str, Catch | None]] = {}
    for fault in faults:
        catch = search(fault)
        groups.setdefault(group_of(fault), {})[fault.name] = catch
        print(f"{fault.name}: {catch or 'missed'}", file=sys.stderr, flush=True)
    for group, catches in groups.items():
        print(summary(group, catches))
    return 0 if all(groups.get(STATE_AND_ORDERING, {}).values()) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))

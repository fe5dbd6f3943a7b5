"""How many stories `twinstep fuzz` needs to find a fault of the catalogue, with no golden suite.

python -m benchmarks.fuzz_faults [FAULT...]

By default it tries the faults in state and ordering, but for those that need a very large story or
number. It judges the job's own stories, but stops at the first failure and does not shrink it.
"""

import statistics
import sys
import tomllib

from twinstep.engines.pool import open_pool
from twinstep.families.registry import resolve_engines
from twinstep.families.story.faults.fault import (
    CATALOGUE,
    CONTROLS,
    Fault,
    catalogue,
    faulty_engine,
)
from twinstep.families.story.fuzz.units import FuzzUnit, judge_fuzz_unit
from twinstep.jobs.fuzz import FuzzSettings
from twinstep.model.runs import DEFAULT_SEED

OTHER_TOPICS = ("invalid", "validate", "protocol", "load", "play")


def is_in_state_or_ordering(fault: Fault) -> bool:
    # No valid story puts the bytes that an advisory fault gets wrong into a digest.
    return fault.rule.partition(".")[0] not in OTHER_TOPICS and not fault.advisory


def stories_until_found(fault: Fault) -> int | None:
    with faulty_engine(fault) as engine, open_pool([*resolve_engines(["python"]), engine]) as pool:
        if pool.start():
            return 1
        for number in range(FuzzSettings.stories):
            unit = FuzzUnit(DEFAULT_SEED, range(number, number + 1), FuzzSettings.paths)
            if any(f.finding.engine == engine.name for f in judge_fuzz_unit(pool, unit).failures()):
                return number + 1
    return None


def faults_of_size() -> set[str]:
    """Name the faults that need a very large story or number."""
    text = (CATALOGUE / "sizes.toml").read_text(encoding="utf-8")
    return {fault["name"] for fault in tomllib.loads(text)["fault"]}


def main(names: list[str]) -> int:
    known = {fault.name: fault for fault in catalogue()}
    if unknown := set(names) - set(known):
        raise SystemExit(f"no such fault: {', '.join(sorted(unknown))}")
    if not names and stories_until_found(CONTROLS[0]):
        raise SystemExit("an engine with no fault fails, so nothing can be measured")
    if not names:
        faults = [*filter(is_in_state_or_ordering, known.values())]
        names = [fault.name for fault in faults if fault.name not in faults_of_size()]
        print(f"left out {len(faults) - len(names)} faults of size")
    found = []
    for name in names:
        stories = stories_until_found(known[name])
        print(f"{name}: {stories or 'missed'}", flush=True)
        if stories:
            found.append(stories)
    print(f"found {len(found)} of {len(names)}")
    if found:
        print(f"stories until found: median {statistics.median(found):g}, most {max(found)}")
    return 0 if len(found) == len(names) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))

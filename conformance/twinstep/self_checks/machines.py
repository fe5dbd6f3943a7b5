"""Making an engine's process look as it would on another player's machine."""

import json
import os
import platform
import re
import sys
from dataclasses import replace
from pathlib import Path

from ..engines.spec import HOSTS, EngineSpec
from ..model.conditions import MACHINE_TRAITS, Condition, FreshProcess, Trait, environment_of

STARTUP = Path(__file__).parent / "startup"
# 400 days and 5 hours give another year, month, day of the week and hour.
SECONDS_AHEAD = str((400 * 24 + 5) * 3600)
# glibc then fills new memory with a byte other than 0. Its cache would hand blocks back unfilled.
GLIBC_MEMORY = {"MALLOC_PERTURB_": "90", "GLIBC_TUNABLES": "glibc.malloc.tcache_count=0"}


def started_for(spec: EngineSpec, condition: Condition) -> EngineSpec:
    """Give the engine as the condition starts it."""
    variables = environment_of([*condition.settings, *condition.variables])
    # CI often fixes the hash seed, which players do not. The engine's own table may still fix it.
    inherited = "PYTHONHASHSEED" in os.environ.keys() - spec.environment.keys()
    if inherited and isinstance(condition, FreshProcess):
        variables["PYTHONHASHSEED"] = "random"
    for trait in condition.machine:
        variables |= _variables_for(spec, trait) or {}
    environment = {**spec.environment, **variables}
    return replace(spec, environment=environment, one_core="cores" in condition.machine)


def variable_traits(spec: EngineSpec) -> tuple[Trait, ...]:
    """List what this system can vary for this engine."""
    return tuple(trait for trait in MACHINE_TRAITS if _variables_for(spec, trait) is not None)


def _variables_for(spec: EngineSpec, trait: Trait) -> dict[str, str] | None:
    """Give the variables that change the trait, or None if it cannot be changed here."""
    usual, runtime = spec.variables, _runtime(spec)
    if spec.command[0] in HOSTS:  # They ask the system for cores, and fill memory, in other ways.
        return None
    if trait == "cores":
        several = hasattr(os, "sched_getaffinity") and len(os.sched_getaffinity(0)) > 1
        return {"PYTHON_CPU_COUNT": "1"} if several else None
    if trait == "memory":
        if sys.platform == "darwin":
            return {"MallocPreScribble": "1"}
        return GLIBC_MEMORY if platform.libc_ver()[0] == "glibc" else None
    change = {"TWINSTEP_LIST_BACKWARDS": "1"}
    if trait == "date":
        change = {"TWINSTEP_SECONDS_AHEAD": SECONDS_AHEAD}
    if runtime == "python":
        folders = filter(None, [str(STARTUP), usual.get("PYTHONPATH")])
        return {**change, "PYTHONPATH": os.pathsep.join(folders)}
    if runtime == "node" and trait == "date":  # Node sorts what it lists.
        option = f"--require {json.dumps(str(STARTUP / 'date.cjs'), ensure_ascii=False)}"
        return {**change, "NODE_OPTIONS": f"{option} {usual.get('NODE_OPTIONS', '')}"}
    return None


def _runtime(spec: EngineSpec) -> str | None:
    """Name the runtime, if it is one that runs a file of ours as it starts."""
    program = Path(spec.command[0]).name.lower().removesuffix(".exe")
    if re.fullmatch(r"python[\d.]*", program):
        isolated = any(re.fullmatch(r"-[A-Za-z]*[EIS][A-Za-z]*", word) for word in spec.command)
        return None if isolated else "python"
    return "node" if program == "node" else None

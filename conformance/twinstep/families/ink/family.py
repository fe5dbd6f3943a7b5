"""How the harness's general jobs treat ink stories."""

import importlib.util
import os
import re
import subprocess
from collections.abc import Callable
from functools import reduce
from pathlib import Path

from ...comparison.rules import Rule
from ...engines.pool import EnginePool
from ...engines.processes import QUICK_NODE_START
from ...engines.spec import node, python_module
from ...errors import JobError
from ...family import Family, Play, RunPlan
from ...files import read_text
from ...model import Finding, Logic, Program, Record
from ...resources import typescript_build
from ...running.coverage import Coverage
from ...running.runner import Runner
from ...self_checks.plans import REPEATS
from .emptiness import is_empty
from .summary import NO_STORY_ERROR, coverage_note, said_once, without_repeats
from .variants import (
    ALIGNED,
    KNOTS,
    draws_at_random,
    outline_of,
    split_variant,
    variant,
    without_tie_break,
)

COMPILE_TIMEOUT = 120
ADAPTER = re.compile(r"(ink[/\\]adapter\.js|twinstep_ink\.bink_adapter)$")
COMMENT = re.compile(r"//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
INCLUDE = re.compile(r"^[ \t]*INCLUDE[ \t]*(\S[^\r\n]*)", re.MULTILINE)


class InkFamily(Family):
    least_shrink_steps = 40_000  # Another route through a story is often shorter.
    self_check_effort = REPEATS  # A story is compared in many variants.
    lists_variables = True

    def __init__(self) -> None:
        super().__init__("ink/1")

    def built_in_engines(self) -> dict[str, Callable[[], tuple[str, ...]]]:
        return {"inkjs": _inkjs, "bink": _bink}

    def find_programs(self, folder: Path) -> list[Path]:
        """List the compiled stories, and the sources that are no part of another story."""
        files = super().find_programs(folder)
        sources = {path.resolve(): path for path in files if path.suffix.lower() == ".ink"}
        parts = {source: _included_by(path) for source, path in sources.items()}
        # Files that include each other stay in, so that compiling them reports the circle.
        stories = [
            path
            for source, path in sources.items()
            if not any(source in parts[other] and other not in parts[source] for other in sources)
        ]
        return sorted([*stories, *filter(_is_compiled, files)])

    def prepare(self, path: Path) -> Program:
        path, suffixes = split_variant(path)
        text = read_text(path)
        compiled = text if path.suffix.lower() == ".json" else _compile(path, text)
        if is_empty(compiled):
            raise JobError(f"{path}: the story is empty, so nothing was compared")
        return reduce(variant, suffixes, Program(str(path), compiled))

    def logic(self, program: Program) -> Logic:
        return super().logic(without_tie_break(program))

    def rules(self, program: Program) -> list[Rule]:
        return [NO_STORY_ERROR]

    def play_program(
        self, program: Program, pool: EnginePool, plan: RunPlan, record: Record, play: Play
    ) -> None:
        """Also enter the knots that only code enters, and look behind known disagreements."""
        outline = outline_of(program)
        if outline is None or program.name.endswith(ALIGNED) or not _play_variants(pool):
            play(program, plan, record)
            return
        programs = [program]
        if outline.entries() and not program.name.endswith(KNOTS):
            knots = variant(program, KNOTS)
            programs = [program, knots] if outline.opens_with_choices() else [knots]
        plan = plan.shared_among(len(programs))
        story = record.child(lambda found: found.but(findings=without_repeats(found.findings)))
        for each in programs:
            play(each, plan, part := story.child())
            if any(_may_hide_others(each, finding) for finding in part.outcomes().findings):
                aligned = variant(each, ALIGNED)
                why = "played again without the known differences in draws and restores"
                story.note(f"{aligned.name}: {why}")
                play(aligned, plan, story)

    def conclude(
        self,
        runner: Runner,
        coverage: Coverage,
        plan: RunPlan | None,
        record: Record,
        findings: list[Finding],
    ) -> list[Finding]:
        name = runner.program.name
        if plan and (outline := outline_of(runner.program)):
            shard = plan.shard
            part = f", in shard {shard.index}/{shard.count}" if shard.count > 1 else ""
            record.note(f"{name}{part}: {coverage_note(outline, coverage)}")
            if not split_variant(Path(name))[1] and outline.entries():
                record.note(f"{name}: only code enters some knots; {name}{KNOTS} plays them")
        return said_once(findings, runner.pool.names, coverage)


def _play_variants(pool: EnginePool) -> bool:
    """Whether every engine is built in. Another may not know what a variant asks of it."""
    return all(ADAPTER.search(engine.spec.command[-1]) for engine in pool.engines)


def _may_hide_others(program: Program, finding: Finding) -> bool:
    if finding.rule == "play.save-restore":
        return finding.field in ("ending", "offered", "output")
    return finding.kind == "mismatch" and finding.field != "load" and draws_at_random(program)


def _inkjs() -> tuple[str, ...]:
    return (node(), str(typescript_build() / "ink" / "adapter.js"))


def _bink() -> tuple[str, ...]:
    if importlib.util.find_spec("bink") is None:
        raise JobError('the engine bink needs the ink extra: pip install ".[ink]" in a clone')
    return python_module("twinstep_ink.bink_adapter")


def _compile(path: Path, source: str) -> str:
    command = [node(), str(typescript_build() / "ink" / "compile.js"), str(path)]
    try:
        done = subprocess.run(
            command,
            input=source.encode(),
            env=os.environ | QUICK_NODE_START,
            capture_output=True,
            timeout=COMPILE_TIMEOUT,
        )
    except subprocess.TimeoutExpired:
        raise JobError(f"{path}: inkjs did not compile it in {COMPILE_TIMEOUT} seconds") from None
    except OSError as error:
        raise JobError(f"{path}: cannot start {node()} to compile it: {error.strerror}") from None
    if done.returncode:
        errors = done.stderr.decode(errors="replace").strip() or f"exit status {done.returncode}"
        raise JobError(f"{path} does not compile:\n{errors}")
    return done.stdout.decode()


def _is_compiled(path: Path) -> bool:
    if path.name.lower().endswith(".ink.json"):
        return True
    return path.suffix.lower() == ".json" and '"inkVersion"' in _text_if_readable(path)


def _included_by(story: Path) -> set[Path]:
    """Find the files included at any depth. ink looks for each from the main file's folder."""
    found: set[Path] = set()
    unread = [story]
    while unread:
        for name in INCLUDE.findall(COMMENT.sub("", _text_if_readable(unread.pop()))):
            part = story.parent / name.rstrip(" \t")
            if _is_file(part) and part.resolve() not in found:
                found.add(part.resolve())
                unread.append(part)
    return found


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:  # Such as a name that is too long.
        return False


def _text_if_readable(path: Path) -> str:
    """Read a file, or give "". A bad file is reported when it is prepared, and stops no other."""
    try:
        return read_text(path)
    except JobError:
        return ""

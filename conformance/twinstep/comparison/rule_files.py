"""Loading a user's behaviour rules."""

import runpy
import traceback
from collections import Counter
from pathlib import Path

from ..errors import JobError
from .rules import NoVerdict, Rule


def load_rules(path: Path) -> list[Rule]:
    """Run a Python file, and give the rules at its top level."""
    if not path.is_file():
        raise JobError(f"{path}: no such rules file")
    try:
        names = runpy.run_path(str(path))
    except (Exception, SystemExit) as error:
        raise JobError(f"{path}: cannot load its rules: {describe_exception(error)}") from None
    rules = list(dict.fromkeys(value for value in names.values() if isinstance(value, Rule)))
    if not rules:
        raise JobError(f"{path}: defines no rule; use @safety, @causal or @liveness from twinstep")
    for name, count in Counter(rule.name for rule in rules).items():
        if count > 1:
            raise JobError(f"{path}: {count} rules are named {name}; a report could not tell which")
    return rules


def describe_exception(error: BaseException) -> str:
    """One line for an exception in a user's code, with its place."""
    summary = f"{type(error).__name__}: {error}"
    if isinstance(error, SyntaxError | NoVerdict):
        return summary
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [frame for frame in frames if Path(frame.filename).parent != Path(__file__).parent]
    frame = (theirs or frames)[-1]
    return f"{summary} ({frame.filename}, line {frame.lineno})"

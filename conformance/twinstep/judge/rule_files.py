"""Loading a user's behaviour rules."""

import runpy
import traceback
from pathlib import Path

from ..errors import JobError
from .rules import Rule


def load_rules(path: Path) -> list[Rule]:
    """Run a Python file, and give the rules at its top level."""
    if not path.is_file():
        raise JobError(f"{path}: no such rules file")
    try:
        names = runpy.run_path(str(path))
    except (Exception, SystemExit) as error:
        raise JobError(f"{path}: cannot load its rules: {describe_exception(error)}") from None
    rules = [value for value in names.values() if isinstance(value, Rule)]
    if not rules:
        raise JobError(f"{path}: defines no rule; use @safety, @causal or @liveness from twinstep")
    return rules


def describe_exception(error: BaseException) -> str:
    """One line for an exception in a user's code, with its place."""
    summary = f"{type(error).__name__}: {error}"
    if isinstance(error, SyntaxError):
        return summary
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{summary} ({frame.filename}, line {frame.lineno})"

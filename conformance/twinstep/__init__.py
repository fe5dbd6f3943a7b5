"""A cross-language determinism conformance suite. `docs/reference/api.md` lists what is public."""

import importlib
from typing import TYPE_CHECKING, Any

from .comparison.rules import Rule, causal, liveness, safety
from .model import Counts, Finding, Report, Shard
from .model.runs import PlainStep as Step

if TYPE_CHECKING:
    from .jobs.check import check
    from .jobs.compare import compare
    from .jobs.diff import diff
    from .jobs.explore import explore
    from .jobs.faults import faults
    from .jobs.fuzz import fuzz
    from .jobs.golden import golden_record, golden_update
    from .jobs.lint import lint
    from .jobs.merge import merge
    from .jobs.replay import replay
    from .jobs.sample import sample
    from .jobs.selfcheck import selfcheck

__all__ = [
    "Counts",
    "Finding",
    "Report",
    "Rule",
    "Shard",
    "Step",
    "causal",
    "check",
    "compare",
    "diff",
    "explore",
    "faults",
    "fuzz",
    "golden_record",
    "golden_update",
    "lint",
    "liveness",
    "merge",
    "replay",
    "safety",
    "sample",
    "selfcheck",
]


def __getattr__(name: str) -> Any:
    """Import each job when it is first used, so that no command waits for the others' code."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f".jobs.{name.partition('_')[0]}", __name__), name)

"""A cross-language determinism conformance suite. `docs/reference/api.md` lists what is public."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .comparison.rules import Rule, causal, liveness, safety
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
    from .model import Counts, Finding, Report, Shard
    from .model.runs import PlainStep as Step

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
    """Import each name when it is first used, so that no command waits for the others' code."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if name in ("Rule", "causal", "liveness", "safety"):
        module = ".comparison.rules"
    elif name in ("Counts", "Finding", "Report", "Shard"):
        module = ".model"
    elif name == "Step":
        module, name = ".model.runs", "PlainStep"
    else:
        module = f".jobs.{name.partition('_')[0]}"
    return getattr(importlib.import_module(module, __name__), name)


def __dir__() -> list[str]:
    return [*globals(), *__all__]

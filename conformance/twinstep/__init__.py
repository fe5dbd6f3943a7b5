"""A cross-language determinism conformance suite. `docs/api.md` lists what is public."""

from .findings import Counts, Finding, Report, Shard
from .jobs.check import check
from .jobs.diff import diff
from .jobs.explore import explore
from .jobs.faults import faults
from .jobs.fuzz import fuzz
from .jobs.golden import golden_record, golden_update
from .jobs.lint import lint
from .jobs.merge import merge
from .jobs.replay import replay
from .jobs.sample import sample
from .judge.rules import Rule, causal, liveness, safety
from .runs import Step

__all__ = [
    "Counts",
    "Finding",
    "Report",
    "Rule",
    "Shard",
    "Step",
    "causal",
    "check",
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
]

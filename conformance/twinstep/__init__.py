"""A cross-language determinism conformance suite. `docs/api.md` lists what is public."""

from .findings import Counts, Finding, Report, Shard
from .jobs.check import check
from .jobs.diff import diff
from .jobs.golden import golden_record, golden_update
from .jobs.replay import replay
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
    "golden_record",
    "golden_update",
    "liveness",
    "replay",
    "safety",
]

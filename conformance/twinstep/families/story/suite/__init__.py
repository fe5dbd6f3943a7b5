"""The golden suite, and the ladder that `check` climbs."""

from .case import RUNGS, Case
from .catalogue import all_cases, select, spec_cases
from .ladder import check_suite

__all__ = ["RUNGS", "Case", "all_cases", "check_suite", "select", "spec_cases"]

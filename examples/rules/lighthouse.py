"""Behaviour rules for the lighthouse story.

twinstep diff golden/stories/lighthouse.json --rules examples/rules/lighthouse.py
"""

from twinstep import Step, causal, liveness, safety


@safety
def no_oil_at_dawn(step: Step) -> bool:
    """By dawn the oil is burnt or lost."""
    return step.at != "dawn" or "item.oil" not in step.vars


@causal
def pouring_needs_oil(before: Step, choice: str, after: Step) -> bool:
    """The lamp is refilled only from a full can."""
    return after.at != "refill" or before.vars.get("item.oil") == 2


def in_the_dark(step: Step, choice: str) -> bool:
    return step.at in ("dark", "refill", "dregs", "signal", "horn", "crank", "vigil", "reef")


@liveness(within=4, during=in_the_dark)
def dawn_comes(start: Step, now: Step) -> bool:
    """Once the light fails, dawn is at most four choices away."""
    return now.at == "dawn"

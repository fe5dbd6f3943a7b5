"""Conditions that never hold, and nodes that no route enters or leaves."""

from collections.abc import Iterator

from twinstep_story import Node, Story
from twinstep_story.conditions import Condition
from twinstep_story.problems import show

from .places import Remark, comparisons, placed_choices, placed_nodes
from .reach import Reach, Values, assignments, leading_to_an_ending, playable_choices

MAX_REASONS = 3


def flow_warnings(story: Story) -> Iterator[Remark]:
    reach = Reach(story)
    written = Values(reach.values.ranges)
    for choice in playable_choices(story):
        for name, value in assignments(choice):
            written.counters[name].add(value)
    open_edges = []
    for place, node, choice in placed_choices(story):
        if node.ending:
            continue
        # A node with no route is reported once, and not again for each flag that it would set.
        values = reach.values if node.id in reach.nodes else written
        if values.can_hold(choice.when):
            open_edges.append((node.id, choice.goto))
            yield from _constant_parts(choice.when, f"{place}.when", node, written)
        else:
            reasons = _reasons(choice.when, values, written)
            message = f"the condition of {show(choice.id)} can never hold: {reasons}"
            yield Remark("lint.never-holds", f"{place}.when", node.id, message)
    yield from _route_warnings(story, reach.nodes, leading_to_an_ending(story, open_edges))


def _route_warnings(story: Story, entered: set[str], ending: set[str]) -> Iterator[Remark]:
    sources = {
        choice.goto: node.id
        for node in story.nodes.values()
        for choice in node.choices.values()
        if choice.goto != node.id
    }
    for place, node in placed_nodes(story):
        if node.id not in entered:
            cause, fix = "no other node leads here", "lead a choice here, or remove the node"
            if node.id in sources:
                source = show(sources[node.id])
                cause = f"no choice that leads here, such as the one in {source}, can be taken"
            message = f"the node is unreachable, with no route from the start: {cause}"
            yield Remark(
                "lint.unreachable", place, node.id, message, None if node.id in sources else fix
            )
        if node.id not in ending:
            cause = "" if node.choices else ": it is a dead end, with no choices"
            fix = "give it an ending, or a choice that leads to one"
            message = f"the node has no route to an ending{cause}"
            yield Remark("lint.no-ending", place, node.id, message, fix)


def _constant_parts(
    condition: Condition | None, place: str, node: Node, written: Values
) -> Iterator[Remark]:
    """Comparisons that look like slips, in a condition that can hold in spite of them."""
    for where, form in comparisons(condition, place):
        off_scale = form[0] == "aff" and not 0 <= form[3] <= 100
        if off_scale or (form[0] != "aff" and not written.can_hold(form)):
            outcome = "true" if written.can_hold(form) else "false"
            message = f"this comparison is always {outcome}: {_reason(form, written, written)}"
            yield Remark("lint.constant-comparison", where, node.id, message)


def _reasons(condition: Condition | None, values: Values, written: Values) -> str:
    """The comparisons that cannot go the way that the condition needs."""
    if condition is None:
        return ""
    stuck = [form for form, needed in _needs(condition, True) if not values.can_hold(needed)]
    reasons = dict.fromkeys(_reason(form, values, written) for form in stuck[:MAX_REASONS])
    return "; ".join(reasons) or "its parts ask for values that cannot go together"


def _needs(form: Condition, wanted: bool) -> Iterator[tuple[Condition, Condition]]:
    """Each comparison, and the same under a `not` if the condition wants it false."""
    if form[0] in ("and", "or", "not"):
        for operand in form[1:]:
            yield from _needs(operand, wanted != (form[0] == "not"))
    else:
        yield form, form if wanted else ("not", form)


def _reason(form: Condition, values: Values, written: Values) -> str:
    """Why a comparison has only one outcome."""
    kind, name, number = form[0], show(form[1]), form[-1]
    if kind == "aff":
        span = values.ranges[form[1]]
        limits = f"at {span[0]}" if len(span) == 1 else f"within {span[0]}..{span[-1]}"
        return f"it asks whether {name} {form[2]} {number}, and {name} stays {limits}"
    given = written.counters[kind, form[1]]
    if number == 0:
        return f"the {kind} {name} stays at 0"
    if number in given:
        return f"no choice that sets the {kind} {name} to {number} can be taken before it"
    others = f" (only to {max(given, key=abs)})" if len(given) == 2 else ""
    return f"nothing sets the {kind} {name} to {number}{others}"

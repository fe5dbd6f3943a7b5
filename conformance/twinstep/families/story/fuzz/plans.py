"""Hypothesis strategies for valid stories.

Every draw is a boolean or an index below 100. Hypothesis mixes constants from the source of
imported modules into wider draws, and a seed would then give other stories in another program.
"""

from collections.abc import Sequence
from typing import Any, TypeVar

from hypothesis import strategies as st
from hypothesis.strategies import SearchStrategy

from . import traps
from .building import ChoicePlan, NodePlan, Number, StoryPlan, Style, Test, build
from .spelling import Draft

T = TypeVar("T")
MAX_POOL = 100


def _pool(entries: Sequence[T]) -> SearchStrategy[T]:
    assert len(entries) <= MAX_POOL
    return st.sampled_from(entries)


def _one_in(count: int, strategy: SearchStrategy[T], otherwise: T) -> SearchStrategy[T]:
    gate = _pool((False,) * (count - 1) + (True,))

    @st.composite
    def sometimes(draw: st.DrawFn) -> T:
        return draw(strategy) if draw(gate) else otherwise

    return sometimes()


def _numbers(values: Sequence[int], spellings: Sequence[str]) -> SearchStrategy[Number]:
    return st.builds(Number, _pool(values), _pool(spellings))


def _entries(numbers: SearchStrategy[Number]) -> SearchStrategy[list[tuple[int, Number]]]:
    return st.lists(st.tuples(_index, numbers), max_size=3)


_index = _pool(range(traps.FAMILY_SIZE))
_counts = _numbers(traps.COUNTS, traps.SPELLINGS + ("boolean",) * 12)
_tests = st.builds(
    Test,
    kind=_pool(("flag", "item", "aff", "aff")),
    name=_index,
    number=_counts,
    comparator=_pool(traps.COMPARATORS),
    threshold=_pool(traps.THRESHOLDS),
    near=_pool((None, None, None, 0, 0, 0, 1, -1)),
)
_operator = _pool((None, None, None, None, "not", "and", "or"))


@st.composite
def _conditions(draw: st.DrawFn, levels: int) -> Any:
    operator = draw(_operator)
    if operator is None or levels == 1:
        return draw(_tests)
    operands = range(1 if operator == "not" else 2)
    return [operator, *(draw(_conditions(levels - 1)) for _ in operands)]


_choices = st.builds(
    ChoicePlan,
    id=_index,
    goto=_index,
    when=_one_in(2, _conditions(4), None),
    nesting=_pool(traps.NESTINGS),
    set=_entries(_counts),
    add=_entries(_numbers(traps.AMOUNTS, traps.SPELLINGS)),
    grant=_entries(_counts),
    revoke=_one_in(2, st.lists(_index, max_size=3), []),
)
_endings = _pool(traps.ENDINGS)
_invented_names = st.lists(
    st.lists(_pool(traps.NAME_CHARACTERS), min_size=1, max_size=3).map("".join),
    min_size=traps.FAMILY_SIZE,
    max_size=traps.FAMILY_SIZE,
)
_list_spellings = _pool(("array",) * 7 + ("repeated",) + ("object",) * 4)
_styles = st.builds(
    Style,
    escapes=_pool(traps.ESCAPES),
    space=_pool(traps.SPACES),
    key_order=_pool(("usual", "usual", "reversed", "sorted")),
    absent=_pool(("absent", "absent", "absent", "null", "empty")),
    declared=_pool(("none", "all", "first")),
    variables=_list_spellings,
    declarations=_list_spellings,
    revoke=_list_spellings,
    list_value=_pool(traps.LIST_VALUES),
    decoys=st.lists(_pool(traps.DECOYS), max_size=4),
)
_plans = st.builds(
    StoryPlan,
    names=_pool(traps.NAMES),
    invented_names=_one_in(8, _invented_names, []),
    width=_pool((1, 2, 2, 2, 3, 3, 4, 6)),
    first_name=_index,
    choice_ids=_pool(traps.CHOICE_IDS),
    style=_styles,
    variables=st.lists(st.tuples(_index, _numbers(traps.INITS, traps.SPELLINGS)), max_size=6),
    bystanders=st.lists(_pool(range(traps.FAMILY_SIZE + len(traps.BYSTANDERS))), max_size=2),
    crowd=_pool(traps.CROWDS),
    start_position=_index,
    # A story that stops at its start tests little, so few do.
    start=st.builds(
        NodePlan, _one_in(30, _endings, None), st.lists(_choices, min_size=2, max_size=5)
    ),
    nodes=st.lists(
        st.builds(NodePlan, _one_in(3, _endings, None), st.lists(_choices, max_size=4)),
        max_size=traps.FAMILY_SIZE - 1,
    ),
)

stories: SearchStrategy[Draft] = _plans.map(build)

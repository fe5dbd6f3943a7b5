"""Drawing a numbered story, with Hypothesis as a library.

Every draw is a boolean or an index below 100. Hypothesis mixes constants from the source of
imported modules into wider draws, and a seed would then give other stories in another program.
"""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from threading import Lock
from typing import Any, TypeVar

import hypothesis
from hypothesis import HealthCheck, Phase, Verbosity, configuration
from hypothesis import strategies as st
from hypothesis.strategies import SearchStrategy

from . import edge_cases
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


_index = _pool(range(edge_cases.GROUP_SIZE))
_counts = _numbers(edge_cases.COUNTS, edge_cases.SPELLINGS + ("boolean",) * 12)
_tests = st.builds(
    Test,
    kind=_pool(("flag", "item", "aff", "aff")),
    name=_index,
    number=_counts,
    comparator=_pool(edge_cases.COMPARATORS),
    threshold=_pool(edge_cases.THRESHOLDS),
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
    nesting=_pool(edge_cases.NESTINGS),
    set=_entries(_counts),
    add=_entries(_numbers(edge_cases.AMOUNTS, edge_cases.SPELLINGS)),
    grant=_entries(_counts),
    revoke=_one_in(2, st.lists(_index, max_size=3), []),
)
_endings = _pool(edge_cases.ENDINGS)
_invented_names = st.lists(
    st.lists(_pool(edge_cases.NAME_CHARACTERS), min_size=1, max_size=3).map("".join),
    min_size=edge_cases.GROUP_SIZE,
    max_size=edge_cases.GROUP_SIZE,
)
_list_spellings = _pool(("array",) * 7 + ("repeated",) + ("object",) * 4)
_styles = st.builds(
    Style,
    escapes=_pool(edge_cases.ESCAPES),
    space=_pool(edge_cases.SPACES),
    key_order=_pool(("usual", "usual", "reversed", "sorted")),
    absent=_pool(("absent", "absent", "absent", "null", "empty")),
    declared=_pool(("none", "all", "first")),
    variables=_list_spellings,
    declarations=_list_spellings,
    revoke=_list_spellings,
    list_value=_pool(edge_cases.LIST_VALUES),
    ignored=st.lists(_pool(edge_cases.IGNORED), max_size=4),
)
_plans = st.builds(
    StoryPlan,
    names=_pool(edge_cases.NAMES),
    invented_names=_one_in(8, _invented_names, []),
    width=_pool((1, 2, 2, 2, 3, 3, 4, 6)),
    first_name=_index,
    choice_ids=_pool(edge_cases.CHOICE_IDS),
    style=_styles,
    variables=st.lists(
        st.tuples(_index, _numbers(edge_cases.INITS, edge_cases.SPELLINGS)), max_size=6
    ),
    non_variables=st.lists(
        _pool(range(edge_cases.GROUP_SIZE + len(edge_cases.NON_VARIABLES))), max_size=2
    ),
    extras=_pool(edge_cases.EXTRAS),
    start_position=_index,
    # A story that stops at its start tests little, so few do.
    start=st.builds(
        NodePlan, _one_in(30, _endings, None), st.lists(_choices, min_size=2, max_size=5)
    ),
    nodes=st.lists(
        st.builds(NodePlan, _one_in(3, _endings, None), st.lists(_choices, max_size=4)),
        max_size=edge_cases.GROUP_SIZE - 1,
    ),
)


# Hypothesis begins with the simplest example, and makes the next differ from it in its first
# draw. The boolean takes that bias. The second example is the story.
_EXAMPLES = st.tuples(st.booleans(), _plans.map(build))
_running = Lock()


def draw_story(seed: int, number: int) -> Draft:
    """A story that depends on these two numbers and the version of Hypothesis alone."""
    drawn: list[Draft] = []

    # Every setting that matters is given, as the defaults follow the caller's profile.
    @hypothesis.seed(seed << 32 | number)
    @hypothesis.settings(
        max_examples=2,
        phases=(Phase.generate,),
        backend="hypothesis",
        database=None,
        deadline=None,
        derandomize=False,
        suppress_health_check=list(HealthCheck),
        verbosity=Verbosity.quiet,
    )
    @hypothesis.given(_EXAMPLES)
    def run(example: tuple[bool, Draft]) -> None:
        drawn.append(example[1])

    with _running, _scratch_home():
        run()
    return drawn[-1]


@contextmanager
def _scratch_home() -> Iterator[None]:
    """Hypothesis writes caches under ./.hypothesis, even with no example database."""
    home = configuration.storage_directory(intent_to_write=False)
    with tempfile.TemporaryDirectory() as scratch:
        configuration.set_hypothesis_home_dir(scratch)
        try:
            yield
        finally:
            # Older versions give the path itself.
            configuration.set_hypothesis_home_dir(str(getattr(home, "path", home)))

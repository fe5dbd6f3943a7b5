"""Running Hypothesis as a library: to draw a numbered story, and to shrink it."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from threading import Lock

import hypothesis
from hypothesis import HealthCheck, Phase, Verbosity, configuration
from hypothesis import strategies as st

from .plans import stories
from .spelling import Draft

# Hypothesis begins with the simplest example, and makes the next differ from it in its first
# draw. The boolean takes that bias. The second example is the story.
_EXAMPLES = st.tuples(st.booleans(), stories)
_running = Lock()


class _Stop(BaseException):
    """Leaves Hypothesis at once, which would take an Exception for a failing example."""


class _Fails(Exception):
    pass


def draw_story(seed: int, number: int) -> Draft:
    """A story that depends on these two numbers and the version of Hypothesis alone."""
    drawn: list[Draft] = []
    _run(seed, number, drawn.append)
    return drawn[-1]


def shrink_story(
    seed: int, number: int, fails: Callable[[Draft], bool], spent: Callable[[], bool]
) -> None:
    """Offer `fails` ever simpler forms of a story that fails, until none is left or `spent`.

    `fails` must give one story the same answer every time.
    """
    original = draw_story(seed, number).text()
    started = False
    errors: list[Exception] = []

    def attempt(draft: Draft) -> None:
        nonlocal started
        if draft.text() == original:
            started = True
            raise _Fails
        try:
            failed = started and not spent() and fails(draft)
        except Exception as error:
            errors.append(error)
            raise _Stop from None
        if spent():
            raise _Stop
        if failed:
            raise _Fails

    # Flaky: the simplest story, which is passed over at first, turns out to fail.
    with suppress(_Stop, _Fails, hypothesis.errors.Flaky):
        _run(seed, number, attempt)
    if errors:
        raise errors[0]


def _run(seed: int, number: int, test: Callable[[Draft], None]) -> None:
    # Every setting that matters is given, as the defaults follow the caller's profile.
    @hypothesis.seed(seed << 32 | number)
    @hypothesis.settings(
        max_examples=2,
        phases=(Phase.generate, Phase.shrink),
        backend="hypothesis",
        database=None,
        deadline=None,
        derandomize=False,
        print_blob=False,
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
        verbosity=Verbosity.quiet,
    )
    @hypothesis.given(_EXAMPLES)
    def run(example: tuple[bool, Draft]) -> None:
        test(example[1])

    with _running, _scratch_home():
        run()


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

"""Running Hypothesis as a library: to draw a numbered story."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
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

"""Behaviour rules: what must hold of any run, whether or not the engines agree."""

import inspect
import runpy
import traceback
from collections import Counter
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import JobError
from ..model.runs import PlainResult, PlainStep


@dataclass(eq=False)
class RuleUse:
    """Whether a rule has had anything to judge in one job."""

    applied: bool = False


@dataclass(frozen=True)
class Rule:
    name: str
    description: str
    first_breach: Callable[[PlainResult], int | None]
    """The index in `steps` at which a result first breaks the rule."""
    needs_every_step: bool = True
    looks_back: int | None = None
    """How many earlier steps it needs to judge a step. With None, a run is kept whole for it."""
    applies: Callable[[PlainResult], bool] = lambda result: True
    """Whether a result gives the rule a chance to fail."""
    use: RuleUse | None = None
    """A job gives one to its own copy of each of the user's rules."""


@dataclass
class _Loading:
    """A rules file that is being run, and every rule that it has had so far."""

    path: str
    rules: list[Rule] = field(default_factory=list)

    def notice(self, rule: Rule) -> None:
        """Keep a new rule and those that it may replace, unless an imported module makes it."""
        frame = inspect.currentframe()
        while frame and frame.f_code.co_name != "<module>":
            frame = frame.f_back
        if frame and frame.f_code.co_filename == self.path:
            self.rules += [*_rules_among(frame.f_globals), rule]


_loading: ContextVar[_Loading | None] = ContextVar("loading", default=None)


class NoVerdict(TypeError):
    """A predicate gave something other than true or false."""


def safety(holds: Callable[[PlainStep], bool]) -> Rule:
    """Decorate `holds(step)`, which must be true of every step."""

    def first_breach(result: PlainResult) -> int | None:
        for index, step in enumerate(result.steps):
            if not _verdict(holds, holds(step)):
                return index
        return None

    return _rule(holds, first_breach, looks_back=0)


def causal(explained: Callable[[PlainStep, str, PlainStep], bool]) -> Rule:
    """Decorate `explained(before, choice, after)`, which must be true of every choice taken."""

    def first_breach(result: PlainResult) -> int | None:
        steps = result.steps
        for index, choice in enumerate(result.choices):
            if not _verdict(explained, explained(steps[index], choice, steps[index + 1])):
                return index + 1
        return None

    return _rule(explained, first_breach, looks_back=1, applies=lambda r: bool(r.choices))


def liveness(
    *, within: int, during: Callable[[PlainStep, str], bool] = lambda step, choice: True
) -> Callable[[Callable[[PlainStep, PlainStep], bool]], Rule]:
    """Decorate `happened(start, now)`.

    Take any `within` choices in a row, each of which satisfies `during(step, choice)`. With `start`
    as the step before them, `happened` must be true of the step after at least one of them.
    """
    if not isinstance(within, int) or within < 1:
        raise ValueError("within must be a whole number, 1 or more")

    def starts(result: PlainResult) -> Iterator[int]:
        """Give the step before each stretch of choices that the rule judges."""
        streak = 0
        for index, choice in enumerate(result.choices):
            streak = streak + 1 if _verdict(during, during(result.steps[index], choice)) else 0
            if streak >= within:
                yield index + 1 - within

    def applies(result: PlainResult) -> bool:
        return next(starts(result), None) is not None

    def decorate(happened: Callable[[PlainStep, PlainStep], bool]) -> Rule:
        def first_breach(result: PlainResult) -> int | None:
            steps = result.steps
            for start in starts(result):
                if not any(
                    _verdict(happened, happened(steps[start], steps[later]))
                    for later in range(start + 1, start + within + 1)
                ):
                    return start + within
            return None

        return _rule(happened, first_breach, looks_back=within, applies=applies)

    return decorate


def _verdict(predicate: Callable[..., bool], answer: object) -> bool:
    """Refuse what is no boolean: a forgotten `return` would always fail, and an `all` never."""
    if isinstance(answer, int):  # Also a bit test, such as `mask & 1`.
        return bool(answer)
    code = getattr(predicate, "__code__", None)
    place = f" ({code.co_filename}, line {code.co_firstlineno})" if code else ""
    given = "None" if answer is None else f"a {type(answer).__name__}"
    raise NoVerdict(f"{_name(predicate)} returned {given}, not True or False{place}")


def _name(function: Callable[..., bool]) -> str:
    return getattr(function, "__name__", type(function).__name__)


def _rule(
    function: Callable[..., bool],
    first_breach: Callable[[PlainResult], int | None],
    looks_back: int,
    applies: Callable[[PlainResult], bool] = lambda result: True,
) -> Rule:
    if not callable(function):
        raise TypeError("a rule is made from a function, and takes one decorator")

    def guarded(result: PlainResult) -> int | None:
        try:
            return first_breach(result)
        except SystemExit:  # It would end the job with a status of its own, perhaps 0.
            raise NoVerdict(f"{_name(function)} tried to exit") from None

    name = _name(function).replace("_", "-")
    description = " ".join((function.__doc__ or name).split())
    rule = Rule(name, description, guarded, looks_back > 0, looks_back, applies)
    if loading := _loading.get():
        loading.notice(rule)
    return rule


def _rules_among(names: dict[str, object]) -> list[Rule]:
    return list(dict.fromkeys(value for value in names.values() if isinstance(value, Rule)))


def load_rules(path: Path) -> list[Rule]:
    """Run a Python file, and give the rules at its top level."""
    if not path.is_file():
        raise JobError(f"{path}: no such rules file")
    token = _loading.set(loading := _Loading(str(path)))
    try:
        names = runpy.run_path(str(path))
    except (Exception, SystemExit) as error:
        raise JobError(f"{path}: cannot load its rules: {describe_exception(error)}") from None
    finally:
        _loading.reset(token)
    rules = _rules_among(names)
    kept = {rule.first_breach for rule in rules}  # A renamed copy keeps this too.
    if lost := next((rule for rule in loading.rules if rule.first_breach not in kept), None):
        raise JobError(
            f"{path}: the rule {lost.name} would not be checked, since another replaces it or it is"
            " not at the top level; give each rule a top-level name of its own"
        )
    if not rules:
        raise JobError(f"{path}: defines no rule; use @safety, @causal or @liveness from twinstep")
    for name, count in Counter(rule.name for rule in rules).items():
        if count > 1:
            raise JobError(f"{path}: {count} rules are named {name}; a report could not tell which")
    return rules


def describe_exception(error: BaseException) -> str:
    """One line for an exception in a user's code, with its place."""
    summary = f"{type(error).__name__}: {error}"
    if isinstance(error, SyntaxError | NoVerdict):
        return summary
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [frame for frame in frames if Path(frame.filename).parent != Path(__file__).parent]
    frame = (theirs or frames)[-1]
    return f"{summary} ({frame.filename}, line {frame.lineno})"

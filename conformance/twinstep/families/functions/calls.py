"""The input space whose choices are calls: `[NAME, [ARGUMENT, …]]`."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from json import JSONDecoder
from typing import Any

from ...errors import JobError
from ...inputs.compounds import Array, Either, Listed
from ...inputs.draws import DrawContext
from ...inputs.rng import Rng
from ...inputs.schema import ANYTHING
from ...inputs.shape import PartKeys, Shape, spelled, walk
from ...inputs.space import InputSpace, Look
from ...inputs.structured import StructuredInputs, parsed
from ...model import Result, Run
from ...model.runs import Pick
from ...state import FlatState
from ...text import clipped, listed, quoted
from .declarations import Function
from .results import threw_in

# So that the default of 500 runs makes 10,000 calls.
CALLS_PER_RUN = 20
CALLS_PER_ALTERNATIVE = 5
# A run gives up to a fifth of its calls to those of every length.
LENGTHS_SHARE = 5
# The shares of calls, added up: an example with one part changed, or the call before with that.
LIKE_AN_EXAMPLE, LIKE_THE_LAST = 0.1, 0.2
DECODER = JSONDecoder()


@dataclass(frozen=True)
class Calls(StructuredInputs):
    declared: Mapping[str, Function] = field(default_factory=dict)
    called: Sequence[Function] = ()
    """The functions whose calls are drawn."""
    lacking: str | None = None
    """Why none can be drawn, if an engine lacks one of them."""
    skipped: Collection[str] = ()
    """The functions whose calls are left out of recorded runs."""

    explorable = False

    @classmethod
    def of(
        cls, declared: Mapping[str, Function], names: Sequence[str], lacking: str | None
    ) -> "Calls":
        calls = [Array([Listed([f.name]), f.arguments], ANYTHING, 2, 2) for f in declared.values()]
        return cls(
            {}, Either(calls), FlatState({}), declared, [declared[name] for name in names], lacking
        )

    def sampled(
        self, seed: int, numbers: Sequence[int], length: int, seeded: bool, look: Look
    ) -> list[Run]:
        """The first run starts with every example. The early runs end in calls of every length."""
        examples, runs = self.examples(), []
        for number in numbers:
            picks = self.draw(Rng(seed, number, 0), (), length)
            share = -(-len(picks) // LENGTHS_SHARE)
            sized = [*self.of_every_length(seed, range(number * share, (number + 1) * share))]
            runs.append(
                Run([] if number else examples, [*picks[: len(picks) - len(sized)], *sized])
            )
        return runs

    def of_every_length(self, seed: int, numbers: range | None = None) -> Iterator[str]:
        """Give those of a lone function's calls of every length that have these numbers, or all."""
        [function, *others] = self.called
        every = range(0 if others else len(function.every_length))
        for number in every[numbers.start : numbers.stop] if numbers else every:
            if arguments := function.every_length.at(number, DrawContext(Rng(seed, number, 1))):
                yield spelled([function.name, arguments])

    def examples(self) -> list[str]:
        return [spelled([f.name, example]) for f in self.called for example in f.examples]

    def after(self, run: Run, look: Look) -> InputSpace:
        return self

    def draw(self, rng: Rng, choices: Sequence[str], count: int) -> list[Pick]:
        if self.lacking:
            raise JobError(self.lacking)
        draws, calls = DrawContext(rng), []
        last, arguments = None, []
        alternatives = min(function.alternatives for function in self.called)
        for _ in range(min(count, max(CALLS_PER_RUN, CALLS_PER_ALTERNATIVE * alternatives))):
            function, share = draws.one_of(self.called), rng.fraction()
            if share < LIKE_AN_EXAMPLE and function.examples:
                draws.remember(example := draws.one_of(function.examples))
                arguments = function.arguments.varied(example, draws)
            elif share < LIKE_THE_LAST and function is last:
                arguments = function.arguments.varied(arguments, draws)
            else:
                arguments = [shape.draw(draws) for shape in function.arguments.first]
            calls.append(spelled([function.name, arguments]))
            last = function
        return calls

    def calls_in(self, result: Result) -> Iterator[tuple[str, str, bool]]:
        for call, step in zip(result.choices, result.steps[1:], strict=False):
            name, _ = DECODER.raw_decode(call, call.index('"'))  # The arguments may be long.
            yield name, call, threw_in(step)

    def without_known_failures(self, choices: list[str]) -> list[str]:
        """A run stops at its first failure, so a known one would hide all the calls after it."""
        return [call for call in choices if parsed(call)[0] not in self.skipped]

    def misfit(self, value: Any) -> str | None:
        match value:
            case [str(name), list(arguments)] if name in self.declared:
                return self.declared[name].misfit(arguments)
            case [str(name), list()]:
                return f"no function is named {quoted(name)}; use {listed([*self.declared])}"
        return 'write a call as ["NAME", [ARGUMENT, ...]]'

    def parts_of(self, choice: str) -> Iterator[tuple[PartKeys, Shape, Any]]:
        """Give the arguments and their parts. A stored call may no longer fit, and has none."""
        name, arguments = parsed(choice)
        if name not in self.declared or not self.declared[name].arguments.fits(arguments):
            return
        for index, shape in self.declared[name].arguments.parts(arguments):
            yield from walk(shape, arguments[index], (1, index))

    def show(self, choices: Sequence[str]) -> str:
        return "; ".join(map(as_a_call, choices))


def as_a_call(choice: str) -> str:
    name, arguments = parsed(choice)
    return f"{name}({', '.join(clipped(quoted(argument), 300) for argument in arguments)})"

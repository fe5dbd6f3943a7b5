"""Mistakes in serving `sample`."""

from ..model import Json, signed
from ..ops import ModelEngine
from .table import mistake

_LIMIT = "stop a path once it has taken exactly `max_steps` choices."
_EDGE = "key an edge by the pair of the current node and the choice's `goto`."
_GAIN = "a gain is the plain sum of the choice's `add` numbers, signed and unclamped."


@mistake(
    "sample.draw",
    "no draw is made when there is one candidate",
    "draw once for every choice taken, even among one.",
)
class LoneCandidateSkipsDraw(ModelEngine):
    def draw_from(self, candidates: list[Json]) -> Json:
        return candidates[0] if len(candidates) == 1 else super().draw_from(candidates)


@mistake(
    "sample.draw",
    "the draw is scaled to the number of candidates",
    "take candidate number `x mod k`.",
)
class DrawScaled(ModelEngine):
    def draw_from(self, candidates: list[Json]) -> Json:
        return candidates[self.draw() * len(candidates) // self.modulus]


@mistake(
    "sample.stream",
    "the generator is seeded again for each path",
    "seed it once for the whole sample.",
)
class SeededForEachPath(ModelEngine):
    def walk(self, strategy: str, limit: int) -> list[str]:
        self.seed = self.first_seed
        return super().walk(strategy, limit)


@mistake("sample.stop", "a path may take one choice more than `max_steps`", _LIMIT)
class OneStepTooMany(ModelEngine):
    def walk(self, strategy: str, limit: int) -> list[str]:
        return super().walk(strategy, limit + 1)


@mistake("sample.stop", "`max_steps` counts nodes, so that a path stops one choice early", _LIMIT)
class LimitCountsNodes(ModelEngine):
    def walk(self, strategy: str, limit: int) -> list[str]:
        return super().walk(strategy, limit - 1)


@mistake(
    "sample.next-seed",
    "`next_seed` comes from one more draw",
    "report the generator's state without drawing.",
)
class NextSeedOneAhead(ModelEngine):
    def next_seed(self) -> int:
        return self.draw()


@mistake(
    "strategy.deterministic",
    "`deterministic` draws for each choice",
    "take the first offered choice, and leave the generator alone.",
)
class DeterministicDraws(ModelEngine):
    def choose(self, strategy: str, offered: list[Json]) -> Json:
        if strategy == "deterministic":
            self.draw()
        return super().choose(strategy, offered)


@mistake(
    "strategy.greedy",
    "`greedy` takes the first of equal gains",
    "draw among all the choices that have the largest gain.",
)
class GreedyTakesFirstTie(ModelEngine):
    def best(self, offered: list[Json]) -> list[Json]:
        return super().best(offered)[:1]


@mistake("strategy.greedy", "negative numbers are left out of a gain", _GAIN)
class GainIgnoresLosses(ModelEngine):
    def gain(self, choice: Json) -> float:
        return sum(max(number, 0) for _, number in self.amounts(choice, "add"))


@mistake("strategy.greedy", "a gain is measured as the change in the state, after the clamp", _GAIN)
class GainAfterClamp(ModelEngine):
    def gain(self, choice: Json) -> float:
        adds = [(self.variables.get(name, 0), n) for name, n in self.amounts(choice, "add")]
        return float(sum(self.clamp(value + number) - value for value, number in adds))


@mistake(
    "strategy.greedy",
    "a gain is summed in a signed 32-bit integer",
    "sum it in a 64-bit integer or float.",
)
class GainIn32Bits(ModelEngine):
    def gain(self, choice: Json) -> float:
        return signed(int(super().gain(choice)))


@mistake(
    "strategy.cover",
    "`cover` forgets the walked edges at the start of each path",
    "keep one set of edges for the whole sample.",
)
class CoverForgetsEachPath(ModelEngine):
    def walk(self, strategy: str, limit: int) -> list[str]:
        self.walked.clear()
        return super().walk(strategy, limit)


@mistake("sample.edge", "an edge is keyed by its node and choice id", _EDGE)
class EdgeByChoice(ModelEngine):
    def edge(self, choice: Json) -> tuple[str, ...]:
        return (self.at, choice["id"])


@mistake("sample.edge", "an edge is keyed by its `goto` alone", _EDGE)
class EdgeByGoto(ModelEngine):
    def edge(self, choice: Json) -> tuple[str, ...]:
        return (choice["goto"],)

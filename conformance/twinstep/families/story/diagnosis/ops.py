"""The model's answers to requests."""

from typing import Any

import msgspec

from ....engines.replies import Played, Reply
from ....model import Mode, Refusal, Result, Run, Step
from ..replies import Digests, Draws, Sampled
from .model import Json, Model, Table


class ModelEngine(Model):
    def answer(self, request: dict[str, Any]) -> Reply:
        """The reply to `digest`, `prng`, `play` or `sample`."""
        match request["op"]:
            case "digest":
                return Digests(id=0, digests=[self.digest(text) for text in request["texts"]])
            case "prng":
                self.seed = request["seed"]
                return Draws(id=0, draws=[self.draw() for _ in range(request["count"])])
            case "play":
                mode = Mode(request["steps"], request.get("save_restore", False))
                runs = msgspec.convert(request["runs"], list[Run])
                return Played(id=0, runs=[self.play(run, mode) for run in runs])
        self.seed = self.first_seed = request["seed"]
        self.walked: set[tuple[str, ...]] = set()
        strategy, limit = request["strategy"], request["max_steps"]
        paths = [self.walk(strategy, limit) for _ in range(request["count"])]
        return Sampled(id=0, runs=paths, next_seed=self.next_seed())

    # Play

    def play(self, run: Run, mode: Mode) -> Result:
        self.reset()
        self.mode = mode
        self.taken: list[str] = []
        self.steps: list[Step] = []
        self.arrive()
        code = self.take_choices(run)
        if self.goes_on_to_picks(code):
            self.take_picks(run)
        canonical, ending = self.canonical(), self.reported_ending()
        return Result(
            steps=self.steps or [self.only_step()],
            choices=self.taken,
            ending=ending,
            canonical=canonical,
            digest=self.state_digest(canonical),
            error=Refusal(code) if code else None,
        )

    def take_choices(self, run: Run) -> str | None:
        """Gives the code of a refusal."""
        for choice_id in run.choices:
            choice = self.find(choice_id)
            if (code := self.refusal(choice)) or choice is None:
                return code
            self.advance(choice)
        return None

    def goes_on_to_picks(self, refusal: str | None) -> bool:
        return refusal is None

    def take_picks(self, run: Run) -> None:
        for pick in run.picks:
            if not (offered := self.offered()):
                return
            self.advance(self.picked(offered, pick))

    def picked(self, offered: list[Json], pick: int) -> Json:
        return offered[pick % len(offered)]

    def advance(self, choice: Json) -> None:
        self.take(choice)
        self.taken.append(choice["id"])
        self.arrive()

    def arrive(self) -> None:
        if self.mode.save_restore:
            self.save_and_restore()
        if self.mode.every_step:
            self.steps.append(self.step())

    def save_and_restore(self) -> None:
        """Done rightly, it changes nothing."""

    def step(self) -> Step:
        values = {f"aff.{name}": value for name, value in self.variables.items()}
        for prefix, counters in (("flag", self.flags), ("item", self.items)):
            values |= {f"{prefix}.{name}": counters[name] for name in self.shown(counters)}
        return Step(self.at, values, [choice["id"] for choice in self.offered()])

    def shown(self, counters: Table) -> list[str]:
        return [name for name, value in counters.items() if value != 0]

    def only_step(self) -> Step:
        return self.step()

    def reported_ending(self) -> str:
        return self.ending()

    # Sampling

    def walk(self, strategy: str, limit: int) -> list[str]:
        self.reset()
        path: list[str] = []
        while len(path) < limit and (offered := self.offered()):
            choice = self.choose(strategy, offered)
            self.walked.add(self.edge(choice))
            self.take(choice)
            path.append(choice["id"])
        return path

    def choose(self, strategy: str, offered: list[Json]) -> Json:
        match strategy:
            case "deterministic":
                return offered[0]
            case "greedy":
                return self.draw_from(self.best(offered))
            case "cover":
                new = [choice for choice in offered if self.edge(choice) not in self.walked]
                return self.draw_from(new or offered)
        return self.draw_from(offered)

    def draw_from(self, candidates: list[Json]) -> Json:
        return candidates[self.draw() % len(candidates)]

    def best(self, offered: list[Json]) -> list[Json]:
        largest = max(map(self.gain, offered))
        return [choice for choice in offered if self.gain(choice) == largest]

    def gain(self, choice: Json) -> float:
        return sum(number for _, number in self.amounts(choice, "add"))

    def edge(self, choice: Json) -> tuple[str, ...]:
        return (self.at, choice["goto"])

    def next_seed(self) -> int:
        return self.seed

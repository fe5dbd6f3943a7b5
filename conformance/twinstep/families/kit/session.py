"""Playing the kit game on an engine, and comparing its answers with those that are due."""

import re
from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import msgspec
from msgspec import UNSET

from ...engines.client import EngineClient, EngineFailure
from ...engines.replies import Observation, Reply, decode
from ...errors import JobError
from ...state import Flat, PackedState, field_of, flatten, unpack
from ...text import clipped, counted, quoted

VARIABLE = "TWINSTEP_KIT_GAME"
OFFERED = ("add", "marks", "flood", "print", "throw", "values", "bytes", "deep", "wait", "end")
PLACE = re.compile(r".+:[1-9]\d*")
MAX_FRAMES = 5


@dataclass(frozen=True)
class Seen:
    """An `observe` instruction, with the state of the game that it must find."""

    at: str
    total: int = 0
    seed: int = 1
    looks: int | None = None
    """Left out, it is not compared."""
    shown: Any = UNSET
    marks: Sequence[tuple[str, Any]] = ()


@dataclass(frozen=True)
class Outcome:
    """An `observe` instruction in the variant `functions`, with the `vars` that are due."""

    vars: Mapping[str, Any]


@dataclass(frozen=True)
class Stopped:
    """An instruction that must be answered with null."""

    instruction: tuple[Any, ...] = ("observe",)


Line = tuple[Any, ...] | Seen | Outcome | Stopped


class _Answers(Reply):
    answers: list[dict[str, Any] | None] = msgspec.field(default_factory=list)


class WrongAnswer(EngineFailure):
    """The engine is still in good order, and can go on to the next case."""


class Session:
    def __init__(self, client: EngineClient, variant: str) -> None:
        self.client, self.variant = client, variant
        self.program = ""
        self.sent: list[tuple[Any, ...]] = []
        if self._running() != variant:
            self.restart()

    def _running(self) -> str:
        hello = self.client.hello
        if hello.family == "functions/1":
            return "functions"
        if "masks" in hello.features:
            return "buttons"
        return "inputs" if "inputs" in hello.features else "listed"

    def restart(self) -> None:
        spec = self.client.spec
        self.client.restart(replace(spec, environment={**spec.environment, VARIABLE: self.variant}))
        self.client.transport()

    def load(self, program: str = "tiny") -> None:
        self.program = program
        self.client.load(program)

    def start(self, *lines: Line, seed: int = 1, marks: bool = False) -> list[Observation]:
        """Begin a run, as the harness does."""
        return self.play(("resume",), ("reset", seed), *lines, marks=marks)

    def play(self, *lines: Line, marks: bool = False) -> list[Observation]:
        """Send one request and judge its answers. Gives those that are observations."""
        due = [line for line in lines if not isinstance(line, tuple)]
        answers = self.answers([_instruction(line) for line in lines], len(due), marks)
        observations = []
        for number, (line, answer) in enumerate(zip(due, answers, strict=True)):
            name = f"answers[{number}]"
            given = "null" if answer is None else "an object"
            self.expect(name, "null" if isinstance(line, Stopped) else "an object", given)
            if not isinstance(line, Stopped):
                observations.append(self._judge(name, line, answer))
        return observations

    def answers(
        self, instructions: list[tuple[Any, ...]], count: int, marks: bool = False
    ) -> list[dict[str, Any] | None]:
        self.sent += instructions
        request = {
            "op": "execute",
            "instructions": instructions,
            **({"marks": True} if marks else {}),
        }
        answers = self.client.ask(request, _Answers).answers
        if len(answers) != count:
            message = f"gave {counted(len(answers), 'answer')} to a request that asks for {count:,}"
            raise self.client.failure("protocol", message, "execute.answers")
        return answers

    def export(self, slot: int) -> Any:
        [answer] = self.answers([("export", slot)], 1)
        self.expect("answers[0]", "an object", "null" if answer is None else "an object")
        return (answer or {}).get("save")

    def expect(self, field: str, expected: Any, actual: Any) -> None:
        if expected != actual:
            finding = self.client.failure("mismatch", "differs from spec/kit-game.md").finding
            raise WrongAnswer(finding.but(field=field, expected=expected, actual=actual))

    def detail(self) -> str:
        lines = [f"{VARIABLE}={self.variant}, with the program {clipped(quoted(self.program))}"]
        if self.sent:
            lines.append(f"instructions: {clipped(msgspec.json.encode(self.sent).decode(), 600)}")
        return "\n".join(lines)

    def _judge(self, name: str, line: Seen | Outcome, answer: Any) -> Observation:
        try:
            seen = decode(msgspec.json.encode(answer), Observation)
            marks = [[mark.label, unpack(mark.value)] for mark in seen.marks or ()]
            state = PackedState(seen.vars)
            differences = self._due_state(line, state).differences(state)
        except (msgspec.ValidationError, JobError, AttributeError) as error:
            message = f"{name} is not an observation: {error}"
            raise self.client.failure("protocol", message, "execute.packed") from None
        members = {"offered": seen.offered, "output": seen.output, "ending": seen.ending}
        actual = flatten({"at": seen.at or None, **members, "marks": marks})
        expected = self._due_members(line)
        if expected != actual:
            for key in {**expected, **actual}:
                self.expect(f"{name}.{key}", expected.get(key), actual.get(key))
        for variable, due_value, value in differences:
            self.expect(f"{name}.{field_of(variable)}", due_value, value)
        for number, mark in enumerate(seen.marks or ()):
            if not (0 < len(mark.frames) <= MAX_FRAMES and all(map(PLACE.fullmatch, mark.frames))):
                due = f"1 to {MAX_FRAMES} places, as file:line"
                self.expect(f"{name}.marks[{number}].frames", due, mark.frames)
        return seen

    def _due_state(self, line: Seen | Outcome, actual: PackedState) -> PackedState:
        """The `vars` that spec/kit-game.md gives. They are packed, since that compares fastest."""
        if isinstance(line, Outcome):
            variables = dict(line.vars)
        else:
            variables = {"program": self.program, "seed": line.seed, "total": line.total}
            looks = actual.get("looks") if line.looks is None else line.looks
            if looks is not None:
                variables["looks"] = looks
            if line.shown is not UNSET:
                variables["shown"] = line.shown
        return PackedState(b64encode(msgspec.msgpack.encode(variables)).decode())

    def _due_members(self, line: Seen | Outcome) -> Flat:
        """The rest of the observation that spec/kit-game.md gives, with its values spelled."""
        members: dict[str, Any] = {"at": None, "ending": ""}
        members |= dict.fromkeys(["offered", "output", "marks"], ())
        if isinstance(line, Seen):
            members |= {"at": line.at or None, "marks": line.marks}
            if self.variant == "listed" and line.at not in ("wait", "end"):
                members["offered"] = OFFERED
            if line.at == "add":
                members["output"] = [self.program]
            if line.at == "end":
                members["ending"] = "done"
        return flatten(members)


def _instruction(line: Line) -> tuple[Any, ...]:
    if isinstance(line, tuple):
        return line
    return line.instruction if isinstance(line, Stopped) else ("observe",)

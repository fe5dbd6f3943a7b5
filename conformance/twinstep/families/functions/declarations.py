"""The program of `functions/1`: each function's arguments, and examples of them."""

import json
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Annotated, Any

import msgspec

from ...errors import JobError
from ...files import MAX_BYTES, file_errors
from ...inputs.compounds import Array
from ...inputs.schema import ANYTHING, misfit, read_schema
from ...model import Program
from ...state.json_hooks import unrepeated
from ...text import counted
from .lengths import EveryLength

FAMILY = "functions/1"
VERSION = 1


class _Declared(msgspec.Struct, forbid_unknown_fields=True):
    args: list[dict[str, Any] | bool]
    examples: list[list[Any]] = []
    description: str = ""
    distinct: bool = False


class _File(msgspec.Struct, forbid_unknown_fields=True):
    twinstep_functions: int
    functions: Annotated[dict[str, Any], msgspec.Meta(min_length=1)]
    definitions: dict[str, Any] = msgspec.field(name="$defs", default_factory=dict)


@dataclass(frozen=True)
class Function:
    name: str
    schemas: list[dict[str, Any] | bool]
    arguments: Array
    examples: list[list[Any]]
    distinct: bool = False
    """Whether other arguments must give another result."""

    @cached_property
    def every_length(self) -> EveryLength:
        return EveryLength(self.arguments, self.examples)

    @cached_property
    def alternatives(self) -> int:
        """How many values and options the schemas list, each of which needs calls of its own."""
        return _listed_in(self.schemas)

    def misfit(self, arguments: list[Any]) -> str | None:
        if len(arguments) != len(self.schemas):
            return f"{self.name} takes {counted(len(self.schemas), 'argument')}"
        for number, (schema, value) in enumerate(zip(self.schemas, arguments, strict=True), 1):
            if reason := misfit(schema, value, any_width=True):
                return f"in argument {number}, {reason}"
        try:
            self.arguments.typed(arguments)
        except OverflowError:
            return "it holds an integer that is too large for a `number`, which is a float"
        return None


def _listed_in(part: Any) -> int:
    if isinstance(part, dict):
        lists = (part.get(keyword) for keyword in ("enum", "oneOf", "anyOf"))
        own = sum(len(each) for each in lists if isinstance(each, list))
        return own + _listed_in([*part.values()])
    return sum(map(_listed_in, part)) if isinstance(part, list) else 0


@dataclass(frozen=True)
class SomeFunctions(Program):
    """The program, of which only these functions are to be called."""

    names: tuple[str, ...]
    without: tuple[str, ...] = ()
    """The engines that are left out, as they are known to fail."""
    skipped: tuple[str, ...] = ()
    """The other functions that one of the remaining engines is known to fail."""


def functions_in(program: Program) -> dict[str, Function]:
    """Give the functions that the program declares, or raise JobError."""
    return _read(program.name, program.text)


def declares_functions(path: Path) -> bool:
    """Tell whether a file is meant as a declaration, even if it is damaged or is in UTF-16."""
    with file_errors(path, "read"), path.open("rb") as file:
        return b'"twinstep_functions"' in file.read(MAX_BYTES).replace(b"\0", b"")


@lru_cache(maxsize=4)
def _read(file: str, text: str) -> dict[str, Function]:
    try:
        document = msgspec.json.decode(text)
        version = document.get("twinstep_functions") if isinstance(document, dict) else None
        if isinstance(version, int) and version > VERSION:
            raise JobError(f"{file}: functions format {version} needs a newer twinstep")
        declared = msgspec.convert(json.loads(text, object_pairs_hook=unrepeated), _File)
    except (ValueError, RecursionError) as error:
        raise JobError(f"{file}: not a declaration of functions: {error}") from None
    return {
        name: _function(name, each, file, declared.definitions)
        for name, each in declared.functions.items()
    }


def _function(name: str, given: Any, file: str, definitions: dict[str, Any]) -> Function:
    where = f"{file}: {name}"
    try:
        declared = msgspec.convert(given, _Declared)
    except ValueError as error:
        raise JobError(f"{where}: {error}") from None
    schemas, shapes = [], []
    for number, schema in enumerate(declared.args):
        if isinstance(schema, dict) and isinstance(own := schema.get("$defs", {}), dict):
            schema = schema | {"$defs": definitions | own}
        plain, shape = read_schema(schema, f"{where}/args/{number}")
        schemas.append(plain)
        shapes.append(shape)
    arguments = Array(shapes, ANYTHING, len(shapes), len(shapes))
    function = Function(name, schemas, arguments, [], declared.distinct)
    for number, example in enumerate(declared.examples):
        if reason := function.misfit(example):
            raise JobError(f"{where}/examples/{number} does not fit: {reason}")
        function.examples.append(function.arguments.typed(example))
    return function

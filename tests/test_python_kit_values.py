"""The Python kit carries each of Python's kinds of value whole, or refuses it by name."""

import ctypes
import enum
import random
import re
from array import array
from base64 import b64encode
from collections import ChainMap, Counter, OrderedDict, UserDict, defaultdict, deque, namedtuple
from dataclasses import dataclass, make_dataclass
from types import MappingProxyType
from typing import Generic, TypeVar

import numpy
import pytest

from twinstep.state import PackedState
from twinstep_kit.packing import pack_vars


@dataclass
class Unit:
    hp: int = 5


class Boss(Unit):
    def __init__(self):
        self.gold = 3


@dataclass
class Late(Unit):
    def __post_init__(self):
        self.gold = 3


@dataclass(slots=True)
class Slotted:
    hp: int = 5


class SlottedBoss(Slotted):
    __slots__ = ("gold", "never_set")


@dataclass
class Holder(Generic[TypeVar("T")]):
    hp: int = 5


class Attributes(dict):
    def __init__(self, **entries):
        super().__init__(entries)
        self.__dict__ = self


class Cell(ctypes.Union):
    _fields_ = (("hp", ctypes.c_int32), ("share", ctypes.c_float))


class Packed(ctypes.Structure):
    _layout_, _pack_, _fields_ = "ms", 1, (("kind", ctypes.c_uint8), ("hp", ctypes.c_int32))


class Rounding(float):
    def __float__(self):
        return 0.0


class Name(str):
    __hash__, __eq__ = object.__hash__, object.__eq__


def with_gold(value):
    value.gold = 3
    return value


def derived(base, *arguments, **members):
    return type("Bag", (base,), members)(*arguments)


def carried(value):
    return PackedState(b64encode(pack_vars({"v": value})).decode()).flat()


@pytest.mark.parametrize(
    ("value", "plain"),
    [
        (Boss(), {"hp": 5, "gold": 3}),
        (Late(), {"hp": 5, "gold": 3}),
        (with_gold(Unit()), {"hp": 5, "gold": 3}),
        (with_gold(SlottedBoss()), {"hp": 5, "gold": 3}),
        (Holder[int](), {"hp": 5}),
        (Attributes(hp=5), {"hp": 5}),
        (UserDict(hp=5), {"hp": 5}),
        (OrderedDict(hp=5), {"hp": 5}),
        (defaultdict(int, hp=5), {"hp": 5}),
        (MappingProxyType({"hp": 5}), {"hp": 5}),
        (Counter("aa"), {"a": 2}),
        (namedtuple("Point", "x y")(1, 2), [1, 2]),
        (derived(list, [1]), [1]),
        (Rounding(0.5), 0.5),
        (enum.Enum("Side", {"LEFT": "left"}).LEFT, "left"),
        (enum.IntFlag("Keys", "A B")(3), 3),
        (ctypes.c_int32(356), 356),
        ((ctypes.c_int16 * 2 * 1)((1, -2)), [[1, -2]]),
        (numpy.float32(0.1), 13421773 / 2**27),
        (numpy.bool_(True), True),
        (numpy.array([[1, 2]], dtype=">i2").T, [[1], [2]]),
        (numpy.zeros(0), []),
    ],
)
def test_a_value_is_carried_whole(value, plain):
    assert carried(value) == carried(plain)


@pytest.mark.parametrize(
    ("value", "words"),
    [
        *(
            (with_gold(derived(base)), "Bag with the attribute 'gold'")
            for base in (list, dict, tuple, str, int, float, bytes, UserDict, ctypes.c_int32 * 2)
        ),
        (with_gold(derived(list, __slots__=("gold",))), "with the attribute 'gold'"),
        (with_gold(derived(array, "b")), "with the attribute 'gold'"),
        (ChainMap({"hp": 1}, {"hp": 2}), "with the attribute 'maps'"),
        (numpy.ma.array([1, 2], mask=[0, 1]), "MaskedArray with the attribute"),
        *(
            (make_dataclass("Bag", [], bases=(base,))(), "is a dataclass that derives from")
            for base in (list, dict, deque, random.Random)
        ),
        (Cell(hp=356), "type Cell;"),
        ((Cell * 2)(), "type Cell_Array_2;"),
        (Packed(hp=356), "type Packed;"),
        (ctypes.c_void_p(1), "type c_void_p;"),
        (numpy.timedelta64(5, "s"), "type timedelta64;"),
        (numpy.zeros(1, dtype="i4,i4"), "type ndarray;"),
        (numpy.array([1j]), "type ndarray;"),
    ],
)
def test_a_value_that_would_lose_a_part_is_refused_by_name(value, words):
    with pytest.raises(TypeError, match=rf"the variable 'v\.bags\[0\]' .*{re.escape(words)}"):
        carried({"bags": [value]})


def test_keys_that_are_one_string_are_refused():
    with pytest.raises(ValueError, match=r"two of the keys \['hp', 'hp'\]"):
        carried({Name("hp"): 1, Name("hp"): 2})

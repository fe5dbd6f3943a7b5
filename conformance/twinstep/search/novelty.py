"""The population without a score: new places, rarely taken choices and extreme values."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field

from ..inputs.rng import Rng
from ..model import Result, Step, Value
from .population import (
    RunPrefix,
    Start,
    least_tried,
    number_in,
    path_to,
    place_of,
    with_next_choices,
)

# Once every choice has been taken this often, rare choices get a smaller share of the runs.
COMMON = 10
# A variable that is not a number has no extremes, so its first few values count as records.
MAX_TEXT_VALUES = 8
# Past these, the places already known are searched and no others, which bounds time and memory.
MAX_PLACES = 20_000
MAX_RECORDS = 1_000_000


@dataclass(eq=False, slots=True)
class _Holder:
    """A path, which is kept while it holds a record."""

    path: RunPrefix
    records: int = 0


@dataclass(slots=True)
class _Range:
    low: float
    high: float
    lowest: _Holder
    highest: _Holder


@dataclass(slots=True)
class _Offer:
    """A choice at a place, and a path that is offered it."""

    choice: str | None
    """The choice, or None where choices are not listed, and so all count as one."""
    path: RunPrefix
    taken: int = 0
    selections: int = 0


@dataclass(slots=True)
class _Place:
    first: _Holder
    latest: Mapping[str, Value] = field(default_factory=dict)
    ranges: dict[str, _Range] = field(default_factory=dict)
    texts: dict[str, list[Value]] = field(default_factory=dict)
    offers: dict[str | None, _Offer] = field(default_factory=dict)


class Novelty:
    def __init__(self, listed: bool, uniform: bool) -> None:
        self._listed = listed
        self._uniform = uniform
        self._places: dict[Hashable, _Place] = {}
        self._holders: list[_Holder] = []
        self._offers: list[_Offer] = []
        self._records = 0

    def add(self, seed: int, result: Result, lengths: range) -> None:
        for length in lengths:
            step = result.steps[length]
            last = length == len(result.choices)
            if last and (not step.offered if self._listed else result.ending):
                continue  # Nothing can follow it.
            holder = _Holder(path_to(seed, result, length))
            if place := self._place(step, holder):
                self._note_offers(place, holder, None if last else result.choices[length])
                self._note_values(place, step.state.flat(), holder)
            if holder.records:
                self._holders.append(holder)

    def clean(self) -> None:
        self._holders = [holder for holder in self._holders if holder.records]

    def select(self, rng: Rng, count: int) -> list[Start]:
        paths = [holder.path for holder in self._holders]
        if not paths:
            return []
        if self._uniform:
            return [Start(paths[rng.below(len(paths))]) for _ in range(count)]
        weights = [_rarity(offer.taken + offer.selections) for offer in self._offers]
        rare = count // 2 if max(weights, default=0) > _rarity(COMMON) else count // 4
        offers = rng.weighted(self._offers, weights, rare if weights else 0)
        due = least_tried(paths, count - len(offers) - 1)
        weights = [_rarity(path.selections) for path in paths]
        due += rng.weighted(paths, weights, count - len(offers) - len(due))
        return [*map(_taking, offers), *(with_next_choices(rng, path) for path in due)]

    def paths(self) -> list[RunPrefix]:
        paths = [holder.path for holder in self._holders] + [offer.path for offer in self._offers]
        return list(dict.fromkeys(paths))

    def _place(self, step: Step, holder: _Holder) -> _Place | None:
        key = place_of(step)
        room = len(self._places) < MAX_PLACES and self._records < MAX_RECORDS
        if room and key not in self._places:
            self._places[key] = _Place(holder)
            holder.records += 1
        return self._places.get(key)

    def _note_offers(self, place: _Place, holder: _Holder, taken: str | None) -> None:
        choices: Sequence[str | None] = holder.path.offered if self._listed else [None]
        for choice in choices:
            if offer := place.offers.get(choice):
                # The latest path, so that a rare choice is tried in many states.
                offer.path = holder.path
            elif len(self._offers) < MAX_RECORDS:
                place.offers[choice] = _Offer(choice, holder.path)
                self._offers.append(place.offers[choice])
        if offer := place.offers.get(taken if self._listed else None):
            offer.taken += 1

    def _note_values(self, place: _Place, values: Mapping[str, Value], holder: _Holder) -> None:
        # Most variables are as they were on the last visit, and so can set no record.
        latest, place.latest = place.latest, values
        changed = {name: value for name, value in values.items() if latest.get(name) != value}
        # An engine may leave out a variable that is 0.
        changed.update(dict.fromkeys(latest.keys() - values.keys(), 0))
        for name in sorted(changed):
            number = number_in(changed[name])
            if number is not None:
                self._note_number(place, name, number, holder)
                continue
            texts = place.texts.setdefault(name, [])
            if changed[name] not in texts and len(texts) < MAX_TEXT_VALUES:
                texts.append(changed[name])
                holder.records += 1

    def _note_number(self, place: _Place, name: str, number: float, holder: _Holder) -> None:
        known = place.ranges.get(name)
        if known is None:
            if self._records >= MAX_RECORDS:
                return
            earlier = number if holder is place.first else 0
            known = place.ranges[name] = _Range(earlier, earlier, place.first, place.first)
            place.first.records += 2
            self._records += 2
        if number < known.low:
            known.lowest.records -= 1
            known.low, known.lowest = number, holder
            holder.records += 1
        elif number > known.high:
            known.highest.records -= 1
            known.high, known.highest = number, holder
            holder.records += 1


def _taking(offer: _Offer) -> Start:
    offer.selections += 1
    return Start(offer.path, () if offer.choice is None else [offer.choice])


def _rarity(count: int) -> float:
    return 1 / (1 + count) ** 3

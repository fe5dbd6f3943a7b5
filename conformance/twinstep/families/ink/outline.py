"""The knots and choices of a compiled story, and which knots nothing in it leads to.

A container is a list of content whose last element holds its named children and its flags.
A place is a knot or a stitch.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

Container = list[Any]
Address = tuple[str, ...]

TOP = ""
GLOBALS = "global decl"
COUNTS_VISITS = 1
FALLBACK = 8
CALLS = ("f()", "x()")
LINKS = ("->", "->t->", "^->", *CALLS)


class Outline:
    def __init__(self, root: Container) -> None:
        top = _children(root)
        # Names that start with ~ are not the author's.
        knots = {name: top[name] for name in top if name != GLOBALS and not name.startswith("~")}
        self._places = knots | {
            f"{knot}.{stitch}": container
            for knot in knots
            for stitch, container in _children(knots[knot]).items()
        }
        self._links: dict[str, set[str]] = defaultdict(set)
        self._commands: dict[str, set[str]] = defaultdict(set)
        self._called: set[str] = set()
        self.choices: set[str] = set()
        """The target of each choice that a player can be offered."""
        self.diverted_to: set[str] = set()
        """Paths whose visit count does not show that a player chose them."""
        for address, container in containers(root):
            for token in container[:-1]:
                self._note(address, token)
        functions = self._called | {knot for knot in knots if "~ret" in self._commands[knot]}
        self.knots = [knot for knot in knots if knot not in functions]
        self.uncounted = {knot for knot in self.knots if not _flags(knots[knot]) & COUNTS_VISITS}
        """Knots of which a runtime keeps no visit count."""

    def opens_with_choices(self) -> bool:
        return any("*" in self._commands[place] for place in self._reached([TOP]))

    def entries(self) -> list[str]:
        """The places that only a game's code can enter, and that need no arguments or caller."""
        reached, found = self._reached([TOP]), []
        linked = {to for place, targets in self._links.items() for to in targets - {place}}
        # Places that something leads to come last: they are entries only if they form a circle.
        for place in sorted(self._places, key=linked.__contains__):
            if place not in reached and self._can_be_entered(place):
                found.append(place)
                reached |= self._reached([place], reached)
        return found

    def _note(self, address: Address, token: object) -> None:
        place = self._place_of(address)
        if isinstance(token, str) and not token.startswith("^"):
            self._commands[place].add(token)
        if not isinstance(token, dict):
            return
        if "*" in token:
            self._commands[place].add("*")
            if not token.get("flg", 0) & FALLBACK:
                self.choices.add(".".join(_resolved(token["*"], address)))
        for link in token.keys() & LINKS:
            path = _resolved(token[link], address)
            self.diverted_to.add(".".join(path))
            target = self._place_of(path)
            if token.get("var") or (link == "->" and target != place):
                self._commands[place].add("->")
            if not token.get("var"):
                self._links[place].add(target)
                if link in CALLS:
                    self._called.add(target)

    def _place_of(self, address: Address) -> str:
        names = (".".join(address[:2]), ".".join(address[:1]))
        return next((name for name in names if name in self._places), TOP)

    def _reached(self, starts: Iterable[str], known: Iterable[str] = ()) -> set[str]:
        reached, unread = {*known, *starts}, [*starts]
        while unread:
            new = self._links[unread.pop()] - reached
            reached |= new
            unread += new
        return reached

    def _can_be_entered(self, place: str) -> bool:
        first, commands = self._places[place][0], self._commands[place]
        takes_arguments = isinstance(first, dict) and "temp=" in first
        returns = any("->->" in self._commands[each] for each in self._within_knot(place))
        # Without one of these, it cannot be told from a function that nothing calls.
        flows_on = bool(commands & {"*", "->", "end", "done"})
        is_knot = place.partition(".")[0] in self.knots
        return is_knot and flows_on and not takes_arguments and not returns

    def _within_knot(self, place: str) -> set[str]:
        """The places of its own knot that a place leads to, and itself."""
        knot = place.partition(".")[0]
        return {place} | {to for to in self._links[place] if to.partition(".")[0] == knot}


def containers(root: Container) -> Iterator[tuple[Address, Container]]:
    unread: list[tuple[Address, Container]] = [((), root)]
    while unread:
        address, container = unread.pop()
        yield address, container
        for index, child in enumerate(container[:-1]):
            if isinstance(child, list):
                unread.append(((*address, (child[-1] or {}).get("#n", str(index))), child))
        unread += [((*address, name), child) for name, child in _children(container).items()]


def _children(container: Container) -> dict[str, Container]:
    return {name: child for name, child in (container[-1] or {}).items() if isinstance(child, list)}


def _flags(container: Container) -> int:
    return int((container[-1] or {}).get("#f", 0))


def _resolved(path: str, container: Address) -> Address:
    """Make a path absolute. A relative one starts at a token, whose container is its first `^`."""
    if not path.startswith("."):
        return tuple(path.split("."))
    parts = path.split(".")[2:]
    ups = parts.count("^")
    return (*container[: len(container) - ups], *parts[ups:])

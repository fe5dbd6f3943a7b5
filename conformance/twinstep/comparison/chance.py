"""Whether a hash gives one value for different inputs more often than chance would."""

import math
import re
from collections.abc import Iterable, Sequence

from ..state import hex_number, spelled_number, spelled_text

FALSE_ALARMS = 1e-6
"""How often, at most, a sound hash may be called unsound."""
# A hash that never changes would otherwise have no bits, and so every collision would be chance.
LEAST_BITS, MOST_BITS = 8, 128
_DECIMAL = re.compile("-?[0-9]{1,100}")


def hash_number(value: object) -> int | None:
    """Read a spelled hash as a number. It may be an integer, a whole float or hexadecimal text."""
    if (text := spelled_text(value)) is not None:
        return hex_number(text)
    number = spelled_number(value)
    if isinstance(number, float):
        return int(number) if number.is_integer() else None
    return number


def hash_numbers(values: Sequence[object]) -> list[int] | None:
    """Read one source's spelled hashes as numbers, or give None if any is no number."""
    texts = [str(each) for each in values]
    if all(map(_DECIMAL.fullmatch, texts)):  # With no letter in any, they are not hexadecimal.
        return [*map(int, texts)]
    numbers = [number for each in values if (number := hash_number(each)) is not None]
    return numbers if len(numbers) == len(values) else None


def width_of(values: Iterable[object]) -> int:
    """Estimate a hash's bits from its spelled values. In doubt it gives too few."""
    distinct = {*values}
    if (numbers := hash_numbers([*distinct])) is not None:
        bits = (max(numbers, default=0) - min(numbers, default=0)).bit_length()
    else:
        columns = zip(*map(str, distinct), strict=False)
        bits = int(sum(math.log2(len({*column})) for column in columns))
    return max(LEAST_BITS, min(MOST_BITS, bits))


def beyond_chance(collisions: int, pairs: int, bits: int, tries: float = 1) -> bool:
    """Tell whether a sound hash of so many bits is all but sure to give fewer collisions.

    `pairs` is how many pairs of different inputs could have collided, which for n inputs is
    n * (n - 1) / 2. If these pairs were picked as the worst of several sets, `tries` counts those.
    """
    expected = pairs / (1 << bits)
    if collisions <= expected or not pairs:
        return False
    # The Poisson distribution's tail is at most its first term, times a geometric series.
    first = collisions * math.log(expected) - expected - math.lgamma(collisions + 1)
    tail = first - math.log1p(-expected / (collisions + 1))
    return tail + math.log(tries) < math.log(FALSE_ALARMS)
